#pragma once

#include <atomic>
#include <memory>

#include "src/monitor/latency.hpp"
#include "src/runtime/stats.hpp"
#include "src/runtime/task/run.hpp"
#include "src/runtime/task/task_hooks.hpp"

namespace executor::runtime {

/// Counts a task's runs, and judges them by its budget and deadline. The latest run is only noted, and counted once its
/// chain is through. Threads: one at a time, unless noted. Realtime: safe, but for start() and fill().
class RunCounters {
public:
    explicit RunCounters(Duration deadline) noexcept : deadline_{deadline} {}

    /// Threads: set-up.
    void report_to(monitor::Feed<RunRecord>& records) noexcept { records_ = &records; }
    /// Virtual time leaves this off until a fault is injected.
    void judge_deadlines() noexcept { is_judged_ = true; }
    void start(Duration budget);

    /// Returns the run's record if someone reads those, for the caller to complete.
    RunRecord* note(const Run& run, Time now, Run::Outcome outcome) noexcept;
    /// When the run ended that is only noted, or `never`.
    [[nodiscard]] Time noted_at() const noexcept { return noted_.ended; }
    /// Counts that run. Threads: also any, once the system has stopped.
    void flush() noexcept {
        if (noted_.ended != never) count_noted();
    }

    /// The first instant at which the run has missed its deadline, or `never`.
    [[nodiscard]] Time missed_at(const Run& run) const noexcept {
        return is_judged_ && deadline_ > Duration::zero() ? run.released_at + deadline_ + Duration{1} : never;
    }
    [[nodiscard]] Duration budget() const noexcept { return budget_; }
    /// Runs that missed their deadline or took twice their budget, since the last that did neither. Threads: any.
    [[nodiscard]] std::uint32_t overruns_in_a_row() const noexcept { return streak_.load(std::memory_order_relaxed); }
    /// These two: any thread.
    [[nodiscard]] std::uint64_t runs() const noexcept { return runs_.value(); }
    [[nodiscard]] std::uint64_t deadline_misses() const noexcept { return deadline_misses_.value(); }
    /// Threads: any, after start().
    void fill(TaskStats& stats) const;

private:
    struct Histograms {
        monitor::Latency delay;
        monitor::Latency run_time;
    };

    void count_noted() noexcept;

    Duration deadline_;
    Duration budget_{};
    bool is_judged_ = false;
    RunRecord noted_;
    monitor::Feed<RunRecord>* records_ = nullptr;
    std::atomic<std::uint32_t> streak_{0};
    monitor::Counter runs_;
    monitor::Counter skipped_;
    monitor::Counter failures_;
    monitor::Counter deadline_misses_;
    monitor::Counter budget_overruns_;
    std::unique_ptr<Histograms> histograms_;  // apart, to keep the tasks on few pages
};

}  // namespace executor::runtime
