#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include <executor/runtime/detail/config.hpp>

#include "src/monitor/chain.hpp"
#include "src/runtime/stats.hpp"
#include "src/runtime/task/profiler_ranges.hpp"
#include "src/runtime/task/task_hooks.hpp"
#include "src/topic/topic.hpp"

namespace executor::runtime {

/// The samples that one run of a task holds.
struct Run {
    explicit Run(const detail::TaskConfig& config)
        : slots(config.inputs.size() + config.outputs.size()),
          inputs(config.inputs.size()),
          outputs(config.outputs.size()) {}

    [[nodiscard]] bool inputs_valid() const noexcept;
    /// Prefetches what TaskPorts::begin() and finish() touch of it.
    void warm_up() const noexcept;

    std::vector<ipc::Slot*> slots;  ///< the inputs', of which some may be null, and then the outputs'
    std::vector<detail::InputCell> inputs;
    std::vector<detail::OutputCell> outputs;
    Time released_at{};
    Time began{};
    bool abandoned = false;
    std::uint64_t profiler_range = 0;
};

/// What CPU tasks and GPU stages share: when a run is released, the samples that it holds, what leaves afterwards,
/// and the books. Threads: one at a time, unless noted. Realtime: safe, but for the constructor, start() and stats().
class TaskPorts {
public:
    enum class Outcome : std::uint8_t { ran, skipped, failed, late };

    /// `waker` is called for each sample of the trigger.
    TaskPorts(const detail::TaskConfig& config, std::span<const std::shared_ptr<ipc::Topic>> topics,
              std::span<monitor::Chain> chains, IWaker& waker);

    /// Threads: set-up.
    void report_to(monitor::Feed<RunRecord>& records) noexcept { records_ = &records; }
    void obey(InjectedFaults& faults) noexcept { faults_ = &faults; }
    /// Virtual time leaves this off until a fault is injected.
    void judge_deadlines() noexcept { is_judged_ = true; }

    void start(Time now, Duration budget);

    /// Returns false if no run is due. Otherwise finish() must follow, in the order of the beginnings.
    [[nodiscard]] bool begin(Run& run, Time now) noexcept;
    void finish(Run& run, Time now, Outcome outcome) noexcept;

    /// Keeps a run's slots, one for each port, from being used again until take_back(), and gives its outputs new ones.
    /// It is for a device that may still be working on them.
    void set_aside(Run& run, std::span<ipc::Slot*> slots) noexcept;
    void take_back(std::span<ipc::Slot* const> slots) noexcept;

    /// The first instant at which the run has missed its deadline, or `never`.
    [[nodiscard]] Time missed_at(const Run& run) const noexcept;

    /// Once for each run: the earliest end that an injected fault allows it, or Time{}.
    [[nodiscard]] Time injected_end(const Run& run) noexcept {
        return faults_ == nullptr ? Time{} : faults_->end_of(cause_of(run), run.released_at, run.began);
    }
    /// Threads: any.
    [[nodiscard]] bool is_to_lose_device() const noexcept {
        return faults_ != nullptr && faults_->loses_device.load(std::memory_order_relaxed);
    }
    /// Prefetches what begin() and finish() touch.
    void warm_up() const noexcept;

    /// When begin() is next worth calling without a wake-up.
    [[nodiscard]] Time due() const noexcept;
    /// Between begin() and finish().
    void warm_up_outputs(const Run& run) const noexcept;
    [[nodiscard]] bool has_waiting_trigger() const noexcept {
        return is_triggered() && !readings_[0].subscription->empty();
    }
    [[nodiscard]] Duration budget() const noexcept { return budget_; }
    [[nodiscard]] const detail::TaskConfig& config() const noexcept { return config_; }

    /// Ends periodic releases. Threads: any.
    void close() noexcept { closed_.store(true, std::memory_order_relaxed); }
    /// Releases that are over, and releases so far. Read the first before the second. Threads: any.
    [[nodiscard]] std::uint64_t settled() const noexcept;
    [[nodiscard]] std::uint64_t released() const noexcept;

    /// Runs that missed their deadline or took twice their budget, since the last that did neither. Threads: any.
    [[nodiscard]] std::uint32_t overruns_in_a_row() const noexcept { return streak_.load(std::memory_order_relaxed); }
    /// May lack the latest run. Threads: any, after start().
    [[nodiscard]] TaskStats stats() const;
    /// Books that too. Threads: any, once the system has stopped.
    void flush_counters() noexcept {
        if (unbooked_.ended != never) book();
    }

private:
    struct Reading {
        ipc::Topic* topic;
        ipc::Subscription* subscription;
        ipc::Slot* latest = nullptr;  // not of the trigger
    };
    [[nodiscard]] bool is_triggered() const noexcept { return config_.period == Duration::zero() && !config_.leader; }
    bool release(Run& run, Time now) noexcept;
    [[nodiscard]] ipc::Stamp stamp_of_inputs(const Run& run) const noexcept;
    void commit_outputs(const Run& run, Time now, Outcome outcome) noexcept;
    void claim_outputs(Run& run) noexcept;
    [[nodiscard]] Time cause_of(const Run& run) const noexcept {
        return is_triggered() ? run.slots[0]->stamp.last_frame : run.released_at;
    }
    void describe(const Run& run, Outcome outcome) noexcept;
    void book() noexcept;

    const detail::TaskConfig& config_;
    std::span<monitor::Chain> chains_;
    std::vector<Reading> readings_;
    std::vector<ipc::Topic*> writings_;
    Duration budget_{};
    Time next_release_ = never;
    RunRecord unbooked_;  // of a run that is not in the histograms yet: that waits until the chain is through
    bool is_judged_ = false;
    monitor::Feed<RunRecord>* records_ = nullptr;
    InjectedFaults* faults_ = nullptr;
    std::unique_ptr<ProfilerRanges> ranges_;
    std::atomic<bool> closed_{false};
    std::atomic<std::uint32_t> streak_{0};
    std::atomic<std::uint64_t> finished_{0};
    monitor::Counter periods_;
    monitor::Counter missed_periods_;
    monitor::Counter runs_;
    monitor::Counter skipped_;
    monitor::Counter failures_;
    monitor::Counter deadline_misses_;
    monitor::Counter budget_overruns_;
    struct Histograms {
        monitor::Latency delay;
        monitor::Latency run_time;
    };
    std::unique_ptr<Histograms> histograms_;  // apart, to keep the tasks on few pages
};

}  // namespace executor::runtime
