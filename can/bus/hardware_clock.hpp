#pragma once

#include <algorithm>
#include <chrono>

#include "src/core/clock.hpp"

namespace executor::can {

/// Puts a controller's time stamps on the host's clock. The kernel stamps a frame some time after the controller does,
/// so the smallest difference between the two is the best guess at the clocks' offset.
/// Threads: one at a time. Realtime: safe.
class HardwareClock {
public:
    /// The result is never later than `kernel`.
    [[nodiscard]] Time to_host(Duration hardware, Time kernel) noexcept {
        const Duration difference = kernel.time_since_epoch() - hardware;
        const Duration drifted = offset_ + (kernel - last_) / drift_divisor;
        const bool has_jumped = is_unused() || difference - drifted > longest_delay;
        offset_ = has_jumped ? difference : std::min(difference, drifted);
        last_ = kernel;
        return Time{hardware + offset_};
    }

    [[nodiscard]] bool is_unused() const noexcept { return last_ == Time{}; }

private:
    static constexpr int drift_divisor = 5000;                                // 200 ppm, for two ordinary crystals
    static constexpr Duration longest_delay = std::chrono::milliseconds{50};  // beyond it, the controller was reset

    Duration offset_{};
    Time last_{};
};

}  // namespace executor::can
