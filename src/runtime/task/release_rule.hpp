#pragma once

#include <atomic>
#include <vector>

#include "src/core/clock.hpp"
#include "src/runtime/task/run.hpp"

namespace executor::runtime {

/// Decides when a task runs: for each sample of each trigger and once a period, the oldest first.
/// Threads: one at a time, unless noted. Realtime: safe.
class ReleaseRule {
public:
    /// `period` may be zero.
    explicit ReleaseRule(Duration period) noexcept : period_{period} {}

    /// Threads: set-up.
    void add(ipc::Subscription& trigger) { triggers_.push_back({&trigger}); }
    void start(Time now) noexcept { next_period_ = period_ > Duration::zero() ? now : never; }
    /// While it rests there are no periods, and afterwards they go on in their grid.
    void rest(bool rests, Time now) noexcept;
    /// Returns false if no run is due. Otherwise it sets the run's `released_at` and `trigger`, and that one's slot.
    [[nodiscard]] bool release(Run& run, Time now) noexcept;
    /// One beyond the rule, which counts as a period.
    void release_now(Run& run, Time now) noexcept {
        periods_.add();
        run.trigger.reset();
        run.released_at = now;
    }
    /// When release() is next worth calling without a wake-up.
    [[nodiscard]] Time due() const noexcept { return has_waiting_trigger() ? Time{} : period_due(); }
    [[nodiscard]] bool has_waiting_trigger() const noexcept;

    /// From here on: any thread. This one ends periodic releases.
    void close() noexcept { is_closed_.store(true, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t released() const noexcept { return periods() + sum(&ipc::Subscription::offered); }
    [[nodiscard]] std::uint64_t periods() const noexcept { return periods_.value(); }
    /// Of those released, the ones that a full queue lost.
    [[nodiscard]] std::uint64_t dropped() const noexcept { return sum(&ipc::Subscription::dropped); }
    /// These do not count as released.
    [[nodiscard]] std::uint64_t missed_periods() const noexcept { return missed_periods_.value(); }

private:
    struct Trigger {
        ipc::Subscription* queue;
        ipc::Slot* next = nullptr;  // taken ahead, to see its time
    };

    [[nodiscard]] Time period_due() const noexcept {
        return rests_ || is_closed_.load(std::memory_order_relaxed) ? never : next_period_;
    }
    [[nodiscard]] std::uint64_t sum(std::uint64_t (ipc::Subscription::*count)() const noexcept) const noexcept;

    std::vector<Trigger> triggers_;
    Duration period_;
    Time next_period_ = never;
    bool rests_ = false;
    std::atomic<bool> is_closed_{false};
    monitor::Counter periods_;
    monitor::Counter missed_periods_;
};

}  // namespace executor::runtime
