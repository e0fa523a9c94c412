#pragma once

#include <algorithm>
#include <atomic>

#include "src/runtime/schedule/worker.hpp"
#include "src/runtime/task/stage_pipeline.hpp"

namespace executor::runtime {

/// Runs a GPU stage in two halves. The starter has the pipeline: it rings the doorbell, awaits a short stage in place,
/// keeps the deadline and publishes. It calls no driver, so a device cannot hold it up. The GPU's thread keeps the
/// stage armed, and wakes the starter when a sample is done. It holds nothing that the starter needs.
class StageTask {
public:
    struct Threads {
        Worker& starter;  ///< may be the GPU's own
        Worker& gpu;
        detail::StageOnBackend planned;
        bool polls;  ///< the device does not tell when it is done
    };

    /// Adds its halves to their workers. `fallback`, if any, is on the host and wakes the starter. Threads: set-up.
    StageTask(TaskPorts& ports, gpu::Stage& stage, gpu::Stage* fallback, Threads threads, const Clock& clock,
              const IWorkTiming& timing);
    StageTask(const StageTask&) = delete;
    StageTask& operator=(const StageTask&) = delete;

    /// Whether a task on the starter's thread that writes the trigger may call ring_ahead(). Threads: any.
    [[nodiscard]] bool can_ring_ahead() const noexcept {
        const detail::TaskConfig& config = ports_.config();
        const bool has_state = std::ranges::any_of(config.writes, &detail::WriteConfig::is_state);
        return stage_.dispatch() != gpu::Dispatch::launch && stage_.plan().carries_all_outputs() &&
               config.inputs.size() == (has_state ? 2 : 1);
    }
    /// Starts the device on a valid sample before it is committed, so that all the bookkeeping overlaps with its work.
    /// If this returns true, commit the sample and call catch_up(). Threads: the starter's. Realtime: safe.
    [[nodiscard]] bool ring_ahead(std::byte* payload) noexcept { return pipeline_.ring_ahead(payload); }
    void catch_up() noexcept { pipeline_.launch(clock_.now()); }

    /// Fails if the device is lost, or has been silent for long. Threads: any. Realtime: unsafe.
    [[nodiscard]] Result<void> health() const { return pipeline_.health(); }
    /// Threads: any.
    [[nodiscard]] bool has_lost_device() noexcept { return pipeline_.gpu().failure() != nullptr; }
    [[nodiscard]] TaskStats stats() const;

private:
    template <Time (StageTask::*Step)() noexcept>
    struct Half final : IRunnable {
        explicit Half(StageTask& owner) noexcept : task{owner} {}
        Time step() noexcept override { return (task.*Step)(); }
        void warm_up() const noexcept override { task.warm_up(); }
        StageTask& task;
    };

    static constexpr std::int64_t nothing = -1;

    // The starter's half.
    Time start() noexcept;
    void await_in_place(const StagePipeline::Wait& wait) noexcept;
    // The GPU's half.
    Time serve() noexcept;
    Time poll_device() noexcept;

    /// Tells the GPU's half what to watch. Returns whether that has changed.
    bool hand_over() noexcept;
    void warm_up() const noexcept;

    Half<&StageTask::start> starter_half_{*this};
    Half<&StageTask::serve> gpu_half_{*this};
    const TaskPorts& ports_;
    gpu::Stage& stage_;
    Threads threads_;
    const Clock& clock_;
    bool is_device_asynchronous_;
    std::atomic<std::int64_t> watched_{nothing};  // a sample's sequence number
    std::atomic<Time> watched_since_{};
    monitor::Counter awaited_;
    StagePipeline pipeline_;
};

}  // namespace executor::runtime
