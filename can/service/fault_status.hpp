#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

/// The status byte of a fault, as in ISO 14229-1, annex D.
namespace executor::can::fault_status {

inline constexpr std::uint8_t failed = 0x01;
inline constexpr std::uint8_t failed_this_cycle = 0x02;
inline constexpr std::uint8_t pending = 0x04;
inline constexpr std::uint8_t confirmed = 0x08;
inline constexpr std::uint8_t untested_since_clear = 0x10;
inline constexpr std::uint8_t failed_since_clear = 0x20;
inline constexpr std::uint8_t untested_this_cycle = 0x40;
inline constexpr std::uint8_t lamp = 0x80;

inline constexpr std::uint8_t cleared = untested_since_clear | untested_this_cycle;

/// From the lowest bit.
inline constexpr auto names =
    std::to_array<std::string_view>({"failed", "failed_this_cycle", "pending", "confirmed", "untested_since_clear",
                                     "failed_since_clear", "untested_this_cycle", "lamp"});

/// "0x2F: failed, pending, confirmed". It leaves out the bits that say little. Threads: any.
[[nodiscard]] inline std::string text_of(std::uint8_t status) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string text{'0', 'x', digits[status >> 4U], digits[status & 0xFU]};
    const unsigned shown = status & (failed | pending | confirmed | untested_since_clear | lamp);
    for (unsigned bit = 0; bit < names.size(); ++bit) {
        if ((shown >> bit & 1U) != 0) text.append(text.size() > 4 ? ", " : ": ").append(names[bit]);
    }
    return text;
}

}  // namespace executor::can::fault_status
