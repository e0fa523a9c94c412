#pragma once

#include <executor/core/time.hpp>

#include "src/core/clock.hpp"
#include "src/monitor/counter.hpp"
#include "src/monitor/latency.hpp"

namespace executor::monitor {

/// The end-to-end latency of one chain.
struct Chain {
    /// Notes that a sample reached the end. An `origin` of `never` means that it did not come along this chain.
    /// Threads: one at a time. Realtime: safe.
    void arrive(Time origin, Time now) noexcept {
        if (origin == never) return;
        latency.record(now - origin);
        if (deadline > Duration::zero() && now - origin > deadline) deadline_misses.add();
    }

    Duration deadline{};  ///< zero: not judged
    Counter deadline_misses;
    Latency latency;
};

}  // namespace executor::monitor
