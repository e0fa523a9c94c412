#pragma once

#include <algorithm>

#include <executor/core/time.hpp>

namespace executor::dds {

/// Tells from the delays of a writer's samples whether its clock agrees with ours. One late sample does not disprove
/// that, so what is sent again after an outage keeps its true age. Threads: one at a time. Realtime: safe.
class PeerClock {
public:
    static constexpr Duration tolerance = std::chrono::milliseconds{1};

    /// `timeout` is the topic's, or zero.
    explicit PeerClock(Duration timeout) noexcept
        : longest_{timeout > Duration::zero() ? std::min(plausible, timeout / 2) : plausible} {}

    /// `delay` is from the time of writing, by its clock, to the arrival, by ours.
    [[nodiscard]] bool agrees(Duration delay, Time now) noexcept {
        if (delay <= longest_) {
            slow_ = 0;
            return agrees_ = delay >= -tolerance;
        }
        if (slow_++ == 0) slow_since_ = now;
        return agrees_ = agrees_ && (slow_ < 3 || now - slow_since_ < std::chrono::seconds{1});
    }

private:
    static constexpr Duration plausible = std::chrono::milliseconds{100};

    Duration longest_;
    bool agrees_ = false;
    std::uint64_t slow_ = 0;  // in a row
    Time slow_since_{};
};

}  // namespace executor::dds
