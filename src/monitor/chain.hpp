#pragma once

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

/// The end-to-end latency of one chain, and the samples that it lost on the way.
struct Chain {
    using Loss = Counter Chain::*;

    /// Notes that a sample reached the end. An `origin` of `never` means that it did not come along this chain.
    /// Threads: one at a time. Realtime: safe.
    void arrive(const Passage& passage) noexcept {
        if (passage.origin == never) return;
        const Duration taken = passage.arrived - passage.origin;
        latency.record(taken);
        if (deadline > Duration::zero() && taken > deadline) deadline_misses.add_shared();
        if (passages != nullptr) passages->write(passage);
    }

    /// Notes that a sample will never reach the end, and so misses the deadline. Threads: any. Realtime: safe.
    void lose(Loss how, Time origin, std::uint64_t samples = 1) noexcept {
        if (origin == never) return;
        (this->*how).add_shared(samples);
        if (deadline > Duration::zero()) deadline_misses.add_shared(samples);
    }

    Duration deadline{};  ///< zero: not judged
    Feed<Passage>* passages = nullptr;
    Counter deadline_misses;
    Counter superseded;  ///< before its frame could leave
    Counter dropped;     ///< by a full queue, a missed period or the bus
    Counter abandoned;   ///< by a run that failed, or a stage that gave it up
    Latency latency;
};

}  // namespace executor::monitor
