#pragma once

#include <cstdint>

namespace executor::can {

enum class BusState : std::uint8_t {
    active,
    warning,   ///< an error counter has reached 96
    passive,   ///< one has reached 128; frames still go both ways
    off,       ///< the controller has left the bus
    down,      ///< the interface is switched off
    unplugged  ///< the interface is gone
};

/// What a task gets from `<channel>.status`: a sample at start, at each change, and for each error frame.
struct BusStatus {
    BusState state = BusState::active;
    std::uint8_t transmit_errors = 0;  ///< the controller's counters, as it last reported them
    std::uint8_t receive_errors = 0;
    std::uint64_t error_frames = 0;  ///< since the start

    /// Whether frames can be sent and received. Threads: any. Realtime: safe.
    [[nodiscard]] bool on_bus() const noexcept { return state < BusState::off; }
};

}  // namespace executor::can
