#pragma once

#include <array>
#include <bit>
#include <cstdint>

/// Vector's BLF: a file header, then objects. Most are containers, whose contents form one stream of further objects.
namespace executor::can::logs::blf {

static_assert(std::endian::native == std::endian::little, "these structures are copied to and from the file");

using Signature = std::array<char, 4>;

struct SystemTime {
    std::uint16_t year, month, weekday, day, hour, minute, second, millisecond;
};

struct FileHeader {
    Signature signature{'L', 'O', 'G', 'G'};
    std::uint32_t header_size = 144;
    std::uint32_t api_version = 4'07'01'00;
    std::array<std::uint8_t, 4> application{};
    std::uint64_t file_size = 0;
    std::uint64_t unpacked_size = 0;
    std::uint32_t objects = 0;
    std::uint32_t application_build = 0;
    SystemTime start{};
    SystemTime end{};
};

enum class Type : std::uint32_t {
    unknown = 0,
    message = 1,
    plain_error = 2,  ///< starts as an ErrorFrame does
    container = 10,
    error = 73,
    message_2 = 86,  ///< starts as a Message does
    overrun = 91,
    fd_message = 100,
    fd_message_64 = 101,
    fd_error = 104,  ///< its first byte is the channel
    data_lost = 125,
    xl_message = 139,
    xl_error = 140
};

struct ObjectHeader {
    Signature signature{'L', 'O', 'B', 'J'};
    std::uint16_t header_size = 0;  ///< with the Stamp, if there is one
    std::uint16_t header_version = 1;
    std::uint32_t size = 0;  ///< with the header, and without the padding that follows
    Type type{};
};

/// Follows the ObjectHeader of all but containers, in both header versions.
struct Stamp {
    static constexpr std::uint32_t ten_microseconds = 1;
    static constexpr std::uint32_t nanoseconds = 2;

    std::uint32_t unit = nanoseconds;
    std::uint32_t unused = 0;
    std::int64_t count = 0;  ///< from the file's start
};

struct Container {
    static constexpr std::uint16_t stored = 0;
    static constexpr std::uint16_t zlib = 2;

    std::uint16_t method = zlib;
    std::array<std::uint8_t, 6> unused{};
    std::uint32_t unpacked_size = 0;
    std::uint32_t reserved = 0;
};

inline constexpr std::uint32_t extended_flag = 0x8000'0000;

struct MessageHead {
    static constexpr std::uint8_t direction = 0x0F;
    static constexpr std::uint8_t sent = 1;
    static constexpr std::uint8_t requested = 2;  ///< and not on the bus yet
    static constexpr std::uint8_t remote = 0x80;

    std::uint16_t channel = 0;
    std::uint8_t flags = 0;
    std::uint8_t length_code = 0;
    std::uint32_t id = 0;
};

struct Message {
    MessageHead head;
    std::array<std::uint8_t, 8> data{};
};

struct FdMessage {
    static constexpr std::uint8_t fd = 1;
    static constexpr std::uint8_t bit_rate_switch = 2;
    static constexpr std::uint8_t error_state = 4;

    MessageHead head;
    std::array<std::uint8_t, 5> timing{};
    std::uint8_t fd_flags = 0;
    std::uint8_t length = 0;
    std::array<std::uint8_t, 5> unused{};
    std::array<std::uint8_t, 64> data{};
};

/// The data follows.
struct FdMessage64 {
    std::uint8_t channel = 0;
    std::uint8_t length_code = 0;
    std::uint8_t length = 0;
    std::uint8_t attempts = 0;
    std::uint32_t id = 0;
    std::uint32_t duration = 0;
    std::uint32_t flags = 0;
    std::array<std::uint8_t, 18> timing{};
    std::uint8_t direction = 0;
    std::uint8_t extension_offset = 0;  ///< from the object's start; where the data ends, unless zero
    std::uint32_t crc = 0;
};

struct ErrorFrame {
    std::uint16_t channel = 0;
    std::array<std::uint8_t, 30> details{};
};

static_assert(sizeof(FileHeader) == 72 && sizeof(ObjectHeader) == 16 && sizeof(Stamp) == 16 &&
              sizeof(Container) == 16 && sizeof(Message) == 16 && sizeof(FdMessage) == 84 &&
              sizeof(FdMessage64) == 40 && sizeof(ErrorFrame) == 32);

}  // namespace executor::can::logs::blf
