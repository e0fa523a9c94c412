#pragma once

#include <atomic>
#include <cstdint>

#include "src/core/clock.hpp"
#include "src/monitor/feed.hpp"

/// What a task has only while it is traced, recorded or made to fail.
namespace executor::runtime {

/// One run that is over.
struct RunRecord {
    Time released{};
    Time began{};
    Time ended = never;
    Time cause{};             ///< the last frame behind its trigger, or the start of its period
    Time fed = never;         ///< when the sample that leads to it was written: its trigger, or the one of its chain
    std::uint16_t input = 0;  ///< that sample's
    bool failed = false;
    bool abandoned = false;  ///< on its device
    bool is_late = false;
    bool is_over_budget = false;
};

/// Threads: the injector writes, and the task reads. Realtime: safe.
struct InjectedFaults {
    struct LateRun {
        Time cause;
        Duration took;
    };

    /// The earliest end of a run, or Time{} if nothing holds it up.
    [[nodiscard]] Time end_of(Time cause, Time released, Time began) noexcept {
        constexpr std::chrono::microseconds log_resolution{1};
        const Duration slowed = each_run.load(std::memory_order_relaxed);
        Time end = slowed > Duration::zero() ? began + slowed : Time{};
        while (const LateRun* const front = late_runs.front()) {
            const LateRun run = *front;
            if (run.cause > cause + log_resolution) break;
            end = std::max(end, released + run.took);
            late_runs.pop();
            if (run.cause >= cause - log_resolution) break;  // another with this cause is another run's
        }
        return end;
    }

    std::atomic<Duration> each_run{};
    std::atomic<bool> loses_device{false};
    SpscRing<LateRun> late_runs{256};
};

}  // namespace executor::runtime
