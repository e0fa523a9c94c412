#pragma once

#include <utility>

#include <executor/core/time.hpp>

#include "src/core/clock.hpp"
#include "src/monitor/counter.hpp"
#include "src/monitor/feed.hpp"
#include "src/monitor/latency.hpp"

namespace executor::monitor {

/// One sample's way along a chain.
struct Passage {
    Time origin{};
    Time written{};  ///< by the last task
    Time arrived{};
};

/// When a sample entered a chain.
struct Origin {
    Time time = never;       ///< `never`: it did not come along that chain
    bool is_repeat = false;  ///< a task has made it from an input that an earlier run has had too
};

/// The end-to-end latency of one chain, and the samples that it lost on the way.
struct Chain {
    using Loss = Counter Chain::*;

    /// Notes that a sample reached the end, unless it has before. Threads: one at a time. Realtime: safe.
    void arrive(Origin origin, Time written, Time now) noexcept {
        if (origin.time == never || (std::exchange(last_origin, origin.time) == origin.time && origin.is_repeat))
            return;
        const Duration taken = now - origin.time;
        latency.record(taken);
        if (deadline > Duration::zero() && taken > deadline) deadline_misses.add_shared();
        if (passages != nullptr) passages->write({origin.time, written, now});
    }

    /// Notes that a sample will never reach the end, and so misses the deadline. Threads: any. Realtime: safe.
    void lose(Loss how, Origin origin, std::uint64_t samples = 1) noexcept {
        if (origin.time == never || origin.is_repeat) return;
        (this->*how).add_shared(samples);
        if (deadline > Duration::zero()) deadline_misses.add_shared(samples);
    }

    Duration deadline{};  ///< zero: not judged
    Feed<Passage>* passages = nullptr;
    Time last_origin = never;
    Counter deadline_misses;
    Counter superseded;  ///< before its frame could leave
    Counter dropped;     ///< by a full queue, a missed period or the bus
    Counter abandoned;   ///< by a run that failed, or a stage that gave it up
    Latency latency;
};

}  // namespace executor::monitor
