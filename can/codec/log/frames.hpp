#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include <executor/codec/frame.hpp>

#include "can/codec/frame_rules.hpp"

/// How the log formats describe a frame. Threads: one at a time. Realtime: unsafe.
namespace executor::can::logs {

/// By length code.
inline constexpr std::array<std::uint8_t, 16> fd_lengths{0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64};

/// The code of the shortest frame that holds `length` bytes, which are at most 64.
[[nodiscard]] constexpr std::uint8_t length_code(std::size_t length) noexcept {
    return static_cast<std::uint8_t>(std::ranges::lower_bound(fd_lengths, length) - fd_lengths.begin());
}

/// On classic CAN, the codes from 9 up mean 8 bytes.
[[nodiscard]] constexpr std::uint8_t classic_length(std::uint32_t code) noexcept {
    return static_cast<std::uint8_t>(std::min(code, 8U));
}

/// In the flags of an ASC file's CANFD row, and of its counterpart in BLF.
inline constexpr std::uint32_t vector_remote = 0x10;
inline constexpr std::uint32_t vector_fd = 0x1000;
inline constexpr std::uint32_t vector_bit_rate_switch = 0x2000;
inline constexpr std::uint32_t vector_error_state = 0x4000;

/// In the id that candump prints.
inline constexpr std::uint32_t candump_error_flag = 0x2000'0000;

/// An id that needs 29 bits has them, marked or not.
inline void set_id(Frame& frame, std::uint32_t id, bool marked_extended) noexcept {
    frame.id = id;
    frame.extended = marked_extended || id > max_standard_id;
}

/// As SocketCAN reports a bus error of unknown kind.
inline void set_bus_error(Frame& frame) noexcept {
    frame.error = true;
    frame.id = 0x80;
    frame.length = 8;
}

/// Channel N is the interface can(N-1).
class ChannelNames {
public:
    /// Valid until the next call.
    [[nodiscard]] std::string_view of(std::uint32_t channel) {
        if (channel != channel_) name_ = "can" + std::to_string(std::int64_t{channel} - 1);
        channel_ = channel;
        return name_;
    }

private:
    std::uint32_t channel_ = 1;
    std::string name_ = "can0";
};

}  // namespace executor::can::logs
