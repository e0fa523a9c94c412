#pragma once

#include <optional>

#include "gpu/gpu.hpp"
#include "src/runtime/task/cpu_task.hpp"
#include "src/runtime/task/stage_task.hpp"

namespace executor::runtime {

/// Where a GPU task's stage was loaded.
struct LoadedStage {
    gpu::Stage* stage = nullptr;
    gpu::Stage* fallback = nullptr;
    const gpu::Gpu* gpu = nullptr;
};

/// One of the tables' tasks: its ports, and what runs on them. A stage that follows in another's pass has neither of
/// the two. Threads: set-up, unless noted. Realtime: unsafe.
struct Task {
    Task(const detail::TaskConfig& config, std::span<const std::shared_ptr<ipc::Topic>> topics,
         std::span<monitor::Chain> chains)
        : ports{config, topics, chains, trigger}, budget{config.budget} {}

    /// Constructs the user's class.
    Result<void> run_on_cpu(Worker& worker, detail::Values parameters, const Clock& clock, const IWorkTiming& timing);
    void run_on_gpu(Worker& starter, Worker& gpu, const LoadedStage& loaded, const Clock& clock,
                    const IWorkTiming& timing);

    /// Threads: any, after the start.
    [[nodiscard]] TaskStats stats() const { return on_gpu ? on_gpu->stats() : on_cpu->stats(); }

    WakerRelay trigger;  ///< wakes the thread that starts it
    TaskPorts ports;
    Duration budget;  ///< of a stage, with its backend
    std::optional<CpuTask> on_cpu;
    std::optional<StageTask> on_gpu;
};

}  // namespace executor::runtime
