#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "src/monitor/chain.hpp"
#include "src/runtime/task/profiler_ranges.hpp"
#include "src/runtime/task/reading.hpp"
#include "src/runtime/task/release_rule.hpp"
#include "src/runtime/task/run_counters.hpp"

namespace executor::runtime {

/// What CPU tasks and GPU stages share: a run takes its samples here when it is released, and its outputs leave here.
/// Threads: one at a time, unless noted. Realtime: safe, but for the constructor, start() and stats().
class TaskPorts {
public:
    using Outcome = Run::Outcome;

    /// `waker` is called for each sample of a trigger.
    TaskPorts(const detail::TaskConfig& config, std::span<const std::shared_ptr<ipc::Topic>> topics,
              std::span<monitor::Chain> chains, IWaker& waker);

    /// Threads: set-up.
    void obey(InjectedFaults& faults) noexcept { faults_ = &faults; }
    void follow(Modes& modes, std::size_t count) noexcept {
        modes_ = &modes;
        mode_count_ = count;
    }
    void start(Time now, Duration budget);

    /// Returns false if no run is due. Otherwise finish() must follow, in the order of the beginnings.
    [[nodiscard]] bool begin(Run& run, Time now) noexcept;
    void finish(Run& run, Time now, Outcome outcome) noexcept;
    /// Just before finish().
    void request_mode(const Run& run, unsigned mode, Time now) noexcept;
    /// When begin() is next worth calling without a wake-up.
    [[nodiscard]] Time due() const noexcept {
        return counters_.noted_at() != never ? counters_.noted_at() : rule_.due();
    }

    /// Of an input that has had a sample, and is no trigger: the payload that the next run gets, unless a newer comes.
    [[nodiscard]] std::byte* newest(std::size_t input) noexcept { return readings_[input].newest().payload; }

    /// Keeps a run's slots, one for each port, from being used again until take_back(), and gives its outputs new ones.
    /// It is for a device that may still be working on them.
    void set_aside(Run& run, std::span<ipc::Slot*> slots) noexcept;
    void take_back(std::span<ipc::Slot* const> slots) noexcept;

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
    /// Between begin() and finish().
    void warm_up_outputs(const Run& run, std::size_t most_bytes = 1024) const noexcept;

    [[nodiscard]] const detail::TaskConfig& config() const noexcept { return config_; }
    [[nodiscard]] Duration budget() const noexcept { return counters_.budget(); }
    [[nodiscard]] ReleaseRule& rule() noexcept { return rule_; }
    [[nodiscard]] const ReleaseRule& rule() const noexcept { return rule_; }
    [[nodiscard]] RunCounters& counters() noexcept { return counters_; }
    [[nodiscard]] const RunCounters& counters() const noexcept { return counters_; }

    /// Releases that are over. Read it before the rule's released(). Threads: any.
    [[nodiscard]] std::uint64_t settled() const noexcept {
        return finished_.load(std::memory_order_acquire) + rule_.dropped();
    }
    /// Threads: any.
    [[nodiscard]] const monitor::Counter& nan_sends() const noexcept { return nan_sends_; }
    /// May lack the latest run. Threads: any, after start().
    [[nodiscard]] TaskStats stats() const;

private:
    /// The last sample of a chain, and what its first run made of it.
    struct Passed {
        Time origin = never;
        bool is_valid = false;
    };

    /// Returns false if the release gets no run.
    [[nodiscard]] bool release_in_mode(Run& run, Time now) noexcept;
    void withhold_unless_finite(Run& run) noexcept;
    void count_sends(const detail::OutputCell& cell, std::size_t output) noexcept;
    [[nodiscard]] ipc::Stamp stamp_of_inputs(const Run& run) const noexcept;
    void commit_outputs(const Run& run, Time now, Outcome outcome) noexcept;
    /// An output is spoilt if a run that went well has left it invalid.
    void pass_chains_on(const Run& run, std::size_t output, bool is_valid, bool is_spoilt) noexcept;
    void lose_periods(std::uint64_t missed, Time now) noexcept;
    void claim_outputs(Run& run) noexcept;
    [[nodiscard]] static Time cause_of(const Run& run) noexcept {
        return run.trigger ? run.slots[*run.trigger]->stamp.last_frame : run.released_at;
    }
    void add_cause(RunRecord& record, const Run& run) const noexcept;

    const detail::TaskConfig& config_;
    std::span<monitor::Chain> chains_;
    std::vector<Reading> readings_;
    std::vector<ipc::Topic*> writings_;
    std::vector<Passed> passed_ = std::vector<Passed>(config_.links.size());
    ReleaseRule rule_;
    RunCounters counters_;
    InjectedFaults* faults_ = nullptr;
    Modes* modes_ = nullptr;
    std::size_t mode_count_ = 0;
    bool has_run_in_mode_ = false;  // so that its outputs may hold good values
    std::unique_ptr<ProfilerRanges> ranges_;
    std::atomic<std::uint64_t> finished_{0};
    monitor::Counter unwritten_;
    monitor::Counter replaced_sends_;
    monitor::Counter nan_sends_;
    monitor::Counter refused_sends_;
    monitor::Counter out_of_mode_;
};

}  // namespace executor::runtime
