#pragma once

#include <algorithm>
#include <atomic>

#include <executor/core/time.hpp>

#include "src/monitor/counter.hpp"

namespace executor::monitor {

/// The sum and the maximum of some durations. Threads: one writer at a time, and any readers. Realtime: safe.
struct Tally {
    void add(Duration duration, unsigned weight = 1) noexcept {
        count.add(weight);
        total_ns.add(weight * static_cast<std::uint64_t>(duration.count()));
        max_ns.store(std::max(max_ns.load(std::memory_order_relaxed), duration.count()), std::memory_order_relaxed);
    }

    Counter count;
    Counter total_ns;
    std::atomic<Duration::rep> max_ns{0};
};

/// Timing a job can cost as much as a tiny one. So after the first few of a series, only a sample is timed, spread so
/// that it does not fall in step with a pattern. Returns how many jobs this one stands for, or 0 if it is not timed.
[[nodiscard]] constexpr unsigned sample_weight(std::uint64_t position) noexcept {
    constexpr unsigned one_in = 16;
    if (position < one_in) return 1;
    return (position * 0x9E37'79B9'7F4A'7C15U) >> 60U == 0 ? one_in : 0;
}

[[nodiscard]] inline double mean_of(std::uint64_t total, std::uint64_t count) noexcept {
    return count == 0 ? 0 : static_cast<double>(total) / static_cast<double>(count);
}

}  // namespace executor::monitor
