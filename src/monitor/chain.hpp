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

/// The end-to-end latency of one chain.
struct Chain {
    /// Notes that a sample reached the end. An `origin` of `never` means that it did not come along this chain.
    /// Threads: one at a time. Realtime: safe.
    void arrive(const Passage& passage) noexcept {
        if (passage.origin == never) return;
        const Duration taken = passage.arrived - passage.origin;
        latency.record(taken);
        if (deadline > Duration::zero() && taken > deadline) deadline_misses.add();
        if (passages != nullptr) passages->write(passage);
    }

    Duration deadline{};  ///< zero: not judged
    Feed<Passage>* passages = nullptr;
    Counter deadline_misses;
    Latency latency;
};

}  // namespace executor::monitor
