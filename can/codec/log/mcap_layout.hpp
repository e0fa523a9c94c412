#pragma once

#include <zlib.h>

#include <cstdint>
#include <string_view>

/// What MCAP's reader and writer share.
namespace executor::can::mcap {

inline constexpr std::string_view magic{"\x89MCAP0\r\n", 8};

enum class Opcode : std::uint8_t {
    none,
    header,
    footer,
    schema,
    channel,
    message,
    chunk,
    message_index,
    chunk_index,
    attachment,
    attachment_index,
    statistics,
    metadata,
    metadata_index,
    summary_offset,
    data_end
};

/// A record's opcode and length.
inline constexpr std::size_t record_head = 9;
/// A footer's two offsets, which the summary's CRC covers too.
inline constexpr std::size_t footer_offsets = 16;

/// The metadata record whose key `format` is the version of this project's channels and schemas.
inline constexpr std::string_view own_metadata = "executor";
inline constexpr std::string_view own_format = "1";

/// Goes on from `crc`.
[[nodiscard]] inline std::uint32_t crc_of(std::string_view bytes, std::uint32_t crc = 0) noexcept {
    if (bytes.empty()) return crc;  // zlib would start again at a null pointer
    return static_cast<std::uint32_t>(::crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace executor::can::mcap
