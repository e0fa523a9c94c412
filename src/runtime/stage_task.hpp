#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "src/runtime/stage_lane.hpp"
#include "src/runtime/worker.hpp"

namespace executor::runtime {

/// Runs a GPU stage in two halves. The starter rings the doorbell, awaits a short stage in place, and keeps the
/// deadline; it calls no driver, so a device cannot hold it up. The GPU's thread keeps the stage armed, and finishes
/// what the starter has handed over. Whichever claims that sample first has the ports, so exactly one result leaves.
class StageTask {
public:
    /// A stage with no more budget than this is worth spinning for.
    static constexpr Duration short_budget = std::chrono::microseconds{500};

    struct Threads {
        Worker& starter;  ///< may be the GPU's own
        Worker& gpu;
        bool starter_may_spin;
        bool gpu_may_spin;
    };

    /// Adds its halves to their workers. `fallback`, if any, is on the host and wakes the starter. Threads: set-up.
    StageTask(TaskPorts& ports, gpu::Stage& stage, gpu::Stage* fallback, Threads threads, const Clock& clock);
    StageTask(const StageTask&) = delete;
    StageTask& operator=(const StageTask&) = delete;

    /// Fails if the device is lost, or has been silent for long. Threads: any. Realtime: unsafe.
    [[nodiscard]] Result<void> health() const;
    /// Threads: any, once the system has stopped.
    [[nodiscard]] TaskStats stats() const;

private:
    template <Time (StageTask::*Step)() noexcept>
    struct Half final : IRunnable {
        explicit Half(StageTask& owner) noexcept : task{owner} {}
        Time step() noexcept override { return (task.*Step)(); }
        StageTask& task;
    };
    /// Where the starter's sample is.
    enum class Phase : std::uint8_t { none, unplaced, handed_over, on_fallback };
    /// Values of `open_` besides a sample's number.
    static constexpr std::uint64_t finished = 0;
    static constexpr std::uint64_t claimed = 1;

    // The starter's half.
    Time start() noexcept;
    Time begin_sample(Time now) noexcept;
    Time place_sample(Time now) noexcept;
    Time run_on_gpu() noexcept;
    Time watch_gpu(Time now) noexcept;
    Time watch_fallback(Time now) noexcept;
    Time conclude(TaskPorts::Outcome outcome) noexcept;
    bool await_in_place() noexcept;

    // The GPU's half.
    Time serve() noexcept;
    Time poll_device() noexcept;
    void await_in_virtual_time() noexcept;

    void finish(TaskPorts::Outcome outcome) noexcept;
    [[nodiscard]] bool is_short() const noexcept;

    TaskPorts& ports_;
    Threads threads_;
    const Clock& clock_;
    Half<&StageTask::start> starter_half_{*this};
    Half<&StageTask::serve> gpu_half_{*this};

    Phase phase_ = Phase::none;
    std::uint64_t sample_ = claimed;
    Time deadline_ = never;
    Time gpu_deadline_ = never;  // earlier, to leave the fallback its time

    std::atomic<std::uint64_t> open_{finished};  // the number of the sample that is handed over and unclaimed
    std::atomic<Time> rung_at_{};
    Time outlived_ = never;  // the last abandonment that the GPU's thread has seen the end of
    monitor::Counter unarmed_;
    monitor::Counter awaited_;
    monitor::Counter abandoned_;
    monitor::Counter fallbacks_;
    StageLane gpu_;
    std::optional<StageLane> fallback_;
};

}  // namespace executor::runtime
