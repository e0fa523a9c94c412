#pragma once

#include <executor/channel/detail/config.hpp>

#include "can/bus/bus.hpp"
#include "src/core/modes.hpp"
#include "src/core/spsc_ring.hpp"
#include "src/monitor/counter.hpp"
#include "src/monitor/latency.hpp"

namespace executor::can {

/// Each frame that matched ends in one of the others.
struct RouteCounters {
    monitor::Counter matched;
    monitor::Counter forwarded;
    monitor::Counter limited;
    monitor::Counter overflows;
    monitor::Counter expired;
    monitor::Counter failed;
    monitor::Latency latency;  ///< from arrival to the other bus
};

/// Carries frames in their order: from a channel to another, or to or from a service.
/// Realtime: safe, but for the constructor.
class Route {
public:
    explicit Route(const detail::RouteConfig& config) : config_{config}, frames_{config.queue} {}

    /// `sender` is woken for each frame. Threads: set-up.
    void deliver_to(IWaker& sender) noexcept { sender_ = &sender; }

    void follow(const Modes& modes) noexcept { modes_ = &modes; }

    /// Takes the frame if it is one of this route's. Threads: the source channel's.
    void offer(const Frame& frame) noexcept;

    /// The oldest frame that is not stale, or null. Threads: one at a time, as for settle().
    [[nodiscard]] const Frame* poll(Time now) noexcept;
    /// That frame went to the bus at `now`, or was lost.
    void settle(Time now, bool sent) noexcept;

    /// Threads: any.
    [[nodiscard]] std::size_t waiting() const noexcept { return frames_.size(); }
    /// When the last frame was settled, once waiting() has shown that it was.
    [[nodiscard]] Time settled_at() const noexcept { return settled_at_.load(std::memory_order_relaxed); }
    [[nodiscard]] const RouteCounters& counters() const noexcept { return counters_; }
    [[nodiscard]] const detail::RouteConfig& config() const noexcept { return config_; }

private:
    const detail::RouteConfig& config_;
    IWaker* sender_ = nullptr;
    const Modes* modes_ = nullptr;
    Time paid_until_{};  // each frame pays for one min_gap
    std::atomic<Time> settled_at_{};
    SpscRing<Frame> frames_;
    RouteCounters counters_;
};

}  // namespace executor::can
