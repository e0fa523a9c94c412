#pragma once

#include <atomic>

#include "src/core/clock.hpp"
#include "src/runtime/task/run.hpp"

namespace executor::runtime {

/// Decides when a task runs: for each sample of its trigger, or else once a period.
/// Threads: one at a time, unless noted. Realtime: safe.
class ReleaseRule {
public:
    /// `trigger` is null for a task with a period.
    ReleaseRule(ipc::Subscription* trigger, Duration period) noexcept : trigger_{trigger}, period_{period} {}

    void start(Time now) noexcept { next_period_ = now; }
    /// Returns false if no run is due. Otherwise it sets the run's `released_at`, and its first slot to the trigger.
    [[nodiscard]] bool release(Run& run, Time now) noexcept;
    /// When release() is next worth calling without a wake-up.
    [[nodiscard]] Time due() const noexcept;

    /// From here on: any thread.
    [[nodiscard]] bool is_triggered() const noexcept { return trigger_ != nullptr; }
    [[nodiscard]] bool has_waiting_trigger() const noexcept { return is_triggered() && !trigger_->empty(); }
    /// Ends periodic releases.
    void close() noexcept { is_closed_.store(true, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t released() const noexcept {
        return is_triggered() ? trigger_->offered() : periods_.value();
    }
    /// Of those released, the ones that a full queue lost.
    [[nodiscard]] std::uint64_t dropped() const noexcept { return is_triggered() ? trigger_->dropped() : 0; }
    /// These do not count as released.
    [[nodiscard]] std::uint64_t missed_periods() const noexcept { return missed_periods_.value(); }

private:
    ipc::Subscription* trigger_;
    Duration period_;
    Time next_period_ = never;
    std::atomic<bool> is_closed_{false};
    monitor::Counter periods_;
    monitor::Counter missed_periods_;
};

}  // namespace executor::runtime
