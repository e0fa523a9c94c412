#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <executor/channel/detail/config.hpp>

/// The constant tables of the transports and services. Indices refer to the lists of SystemConfig.
namespace executor::can::detail {

struct IsoTpConfig {
    enum class Addressing : std::uint8_t { normal, fixed, extended };

    MessageId receive{};  ///< with fixed addressing, its mask leaves out the priority and the source
    MessageId transmit{};
    std::optional<MessageId> functional{};
    Addressing addressing = Addressing::normal;
    std::uint8_t address = 0;  ///< these three are the first byte, with extended addressing
    std::uint8_t peer_address = 0;
    std::uint8_t functional_address = 0;
    bool fd = false;
    std::optional<std::uint8_t> padding{};
    std::uint8_t block_size = 0;
    Duration separation{};
    Duration n_bs = std::chrono::seconds{1};
    Duration n_cr = std::chrono::seconds{1};
    std::size_t size = 4095;  ///< of the longest message
};

/// The topics through which tasks get and give a service's messages. A sample is a list of bytes.
struct PortConfig {
    std::size_t in = 0;
    std::size_t out = 0;
    std::size_t size = 0;
    bool is_tagged = false;  ///< one more byte stands before the list
};

struct ConnectionConfig {
    std::size_t endpoint = 0;
    IsoTpConfig link{};
    PortConfig port{};
};

/// Who may do something.
struct Access {
    enum class Needs : std::uint8_t { nothing, extended, unlocked, never };

    Needs needs = Needs::nothing;
    ModeSet modes = every_mode;
};

struct ParameterRef {
    std::size_t task = 0;
    std::size_t parameter = 0;
};

/// What a data identifier stands for.
struct DataConfig {
    enum class Kind : std::uint8_t { constant, field, parameter };

    std::uint16_t id = 0;
    Kind kind{};
    std::size_t size = 0;
    std::string_view bytes{};
    std::size_t topic = 0;
    std::size_t offset = 0;
    std::size_t element_size = 1;
    std::span<const std::array<std::size_t, 2>> in_lists{};  ///< the offset of each one's count, and the index in it
    ParameterRef parameter{};
    Access read{};
    Access write{Access::Needs::never};
};

struct RoutineConfig {
    std::uint16_t id = 0;
    PortConfig port{};
    Access access{};
    Duration within{};
};

struct UnlockConfig {
    std::size_t seed_size = 0;
    std::size_t key_size = 0;
    void (*key_for)(const std::uint8_t* seed, std::uint8_t* key) = nullptr;
    std::uint8_t attempts = 0;
    Duration delay{};
};

inline constexpr std::size_t longest_key = 64;

/// An unsigned integer, most significant byte first, or a std::array of bytes.
template <class T>
inline constexpr bool is_key = std::is_unsigned_v<T>;
template <std::size_t Size>
inline constexpr bool is_key<std::array<std::uint8_t, Size>> = Size > 0 && Size <= longest_key;

template <class Key, class Seed>
std::decay_t<Seed> seed_of(Key (*function)(Seed));

template <auto Function, class Seed = decltype(seed_of(Function)), class Key = decltype(Function(Seed{}))>
constexpr UnlockConfig unlock_with(std::uint8_t attempts, Duration delay) {
    static_assert(is_key<Seed> && is_key<Key>, "write it as std::uint32_t key_for_seed(std::uint32_t seed)");
    const auto key_for = [](const std::uint8_t* seed_bytes, std::uint8_t* key_bytes) {
        Seed seed{};
        for (std::size_t i = 0; i < sizeof seed; ++i) {
            if constexpr (std::is_unsigned_v<Seed>) {
                seed = static_cast<Seed>(std::uint64_t{seed} << 8U | seed_bytes[i]);
            } else {
                seed[i] = seed_bytes[i];
            }
        }
        const Key key = Function(seed);
        for (std::size_t i = 0; i < sizeof key; ++i) {
            if constexpr (std::is_unsigned_v<Key>) {
                key_bytes[i] = static_cast<std::uint8_t>(std::uint64_t{key} >> (8 * (sizeof key - 1 - i)));
            } else {
                key_bytes[i] = key[i];
            }
        }
    };
    return {sizeof(Seed), sizeof(Key), key_for, attempts, delay};
}

struct FaultConfig {
    enum class Source : std::uint8_t {
        report,          ///< of any task
        timeout,         ///< of the input `part` of the channel `subject`
        corrupt,         ///< the same
        bus_off,         ///< of a channel
        import_timeout,  ///< of an import
        task_deadline,
        chain_deadline,
        lost_device  ///< of any stage on a GPU
    };

    std::string_view name;
    std::uint32_t code = 0;
    Source source = Source::report;
    std::size_t subject = 0;
    std::size_t part = 0;
    std::uint16_t debounce_count = 1;
    Duration debounce_time{};
    std::uint8_t confirm = 1;  ///< operation cycles
    std::uint8_t ageing = 40;
    std::span<const std::size_t> snapshot{};  ///< of `data`
    std::optional<std::uint32_t> spn{};
    std::uint8_t fmi = 31;
    std::uint8_t lamps = 0;  ///< as in the first byte of a DM1
};

/// How often the fault memory looks at the results.
inline constexpr Duration fault_period = std::chrono::milliseconds{10};

/// What the fault memory and the servers share.
struct DiagnosticsConfig {
    std::span<const DataConfig> data{};
    std::span<const FaultConfig> faults{};
    ModeSet cycle_modes = every_mode;  ///< an operation cycle begins when one of these follows another mode
    std::optional<UnlockConfig> unlock{};
};

struct UdsConfig {
    std::size_t endpoint = 0;
    IsoTpConfig link{};
    Duration p2 = std::chrono::milliseconds{50};
    Duration p2_star = std::chrono::seconds{5};
    Duration s3 = std::chrono::seconds{5};
    std::span<const RoutineConfig> routines{};
    Access clear{};
    Access switch_off{Access::Needs::extended};
    Access communication{Access::Needs::never};
    Access restart{Access::Needs::never};
};

/// The addresses of XCP, which name no memory. A topic's bytes are followed by one that says whether they are valid.
inline constexpr std::uint32_t xcp_block = 0x2'0000;
inline constexpr std::uint32_t xcp_version_address = 0x0100'0000;
inline constexpr std::uint32_t xcp_topics_address = 0x1000'0000;
inline constexpr std::uint32_t xcp_parameters_address = 0x2000'0000;
/// The samples of a measured topic that can wait.
inline constexpr std::size_t xcp_depth = 16;
inline constexpr Duration xcp_period = std::chrono::milliseconds{2};  ///< of its look for them
inline constexpr std::size_t xcp_most_lists = 16;
inline constexpr std::size_t xcp_most_odts = 252;
inline constexpr std::size_t xcp_most_entries = 1024;

struct XcpEvent {
    std::size_t topic = 0;
    Duration period{};
};

/// A period as a count of a unit, which is a power of ten nanoseconds. The count is zero if it has no such form.
constexpr std::array<std::uint8_t, 2> xcp_cycle_of(Duration period) noexcept {
    std::int64_t count = period.count();
    std::uint8_t unit = 0;
    for (; count > 0 && count % 10 == 0 && unit < 9 && (count > 0xFF || unit % 3 != 0); count /= 10) ++unit;
    return {static_cast<std::uint8_t>(count <= 0xFF ? count : 0), unit};
}

struct XcpConfig {
    std::size_t endpoint = 0;
    MessageId response{};
    bool fd = false;
    std::optional<std::uint8_t> padding{};
    std::span<const XcpEvent> events{};
    std::span<const ParameterRef> parameters{};
    Access calibrate{Access::Needs::never};
};

struct J1939Port {
    std::uint32_t pgn = 0;
    PortConfig port{};
};

struct J1939Config {
    std::size_t endpoint = 0;
    std::optional<std::uint8_t> address{};  ///< none: it only carries long messages
    std::uint8_t last_address = 0;          ///< that it may move to
    std::optional<std::uint64_t> name{};    ///< none: it claims nothing
    bool sends_dm1 = false;
    std::span<const J1939Port> ports{};
};

struct ServicesConfig {
    std::span<const ConnectionConfig> connections{};
    std::span<const J1939Config> j1939{};
    DiagnosticsConfig diagnostics{};
    UdsConfig uds{};
    XcpConfig xcp{};
};

}  // namespace executor::can::detail
