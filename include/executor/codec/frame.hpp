#pragma once

#include <array>
#include <cstdint>

#include <executor/core/time.hpp>

namespace executor::can {

/// A classic or FD frame.
struct Frame {
    Time time{};  ///< when it arrived or left
    std::uint32_t id = 0;
    std::uint8_t length = 0;
    bool extended : 1 = false;  ///< the id has 29 bits
    bool remote : 1 = false;
    bool error : 1 = false;  ///< the controller's report; the id holds SocketCAN's error class
    bool fd : 1 = false;
    bool bit_rate_switch : 1 = false;
    bool error_state : 1 = false;
    std::array<std::uint8_t, 64> data{};

    friend bool operator==(const Frame&, const Frame&) = default;
};

}  // namespace executor::can
