#pragma once

#include <cstddef>
#include <cstdint>

/// What the CAN standard allows a frame to be. Threads: any. Realtime: safe.
namespace executor::can {

inline constexpr std::uint32_t max_standard_id = 0x7FF;
inline constexpr std::uint32_t max_extended_id = 0x1FFF'FFFF;

[[nodiscard]] constexpr bool is_wire_length(std::size_t bytes) noexcept {
    return bytes <= 8 || (bytes <= 24 && bytes % 4 == 0) || bytes == 32 || bytes == 48 || bytes == 64;
}

/// The shortest frame that holds `bytes`, of which there are at most 64.
[[nodiscard]] constexpr std::uint8_t padded_length(std::size_t bytes) noexcept {
    while (bytes < 64 && !is_wire_length(bytes)) ++bytes;
    return static_cast<std::uint8_t>(bytes);
}

/// Unique to an id and its format; the lower key wins arbitration.
[[nodiscard]] constexpr std::uint32_t arbitration_key(std::uint32_t id, bool extended) noexcept {
    return extended ? (id << 1U) | 1U : id << 19U;
}

}  // namespace executor::can
