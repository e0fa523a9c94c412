#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "gpu/gpu.hpp"
#include "src/runtime/task_ports.hpp"
#include "src/runtime/worker.hpp"

namespace executor::runtime {

/// Runs a GPU stage in two halves. The starter rings the doorbell, and awaits a short stage in place. The GPU's
/// thread keeps the stage armed, and finishes whatever the starter has handed over. The sample in flight, and with it
/// the ports, belong to exactly one of them at a time.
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

    /// Adds its halves to their workers. Threads: set-up.
    StageTask(TaskPorts& ports, gpu::Stage& stage, Threads threads, const Clock& clock);
    StageTask(const StageTask&) = delete;
    StageTask& operator=(const StageTask&) = delete;

    /// Why the device is lost to this stage, or null. Threads: any.
    [[nodiscard]] const Error* failure() const noexcept {
        return failed_.load(std::memory_order_acquire) ? &failure_ : nullptr;
    }

    /// Threads: any, once the system has stopped.
    [[nodiscard]] TaskStats stats() const;

private:
    template <Time (StageTask::*Step)() noexcept>
    struct Half final : IRunnable {
        explicit Half(StageTask& owner) noexcept : task{owner} {}
        Time step() noexcept override { return (task.*Step)(); }
        StageTask& task;
    };

    Time start_sample() noexcept;
    Time serve() noexcept;
    bool ring() noexcept;
    bool await_in_place() noexcept;
    void await_in_virtual_time() noexcept;
    Time poll_handed_over() noexcept;
    void finish() noexcept;
    void note(const Result<void>& result);
    [[nodiscard]] bool is_short() const noexcept;

    TaskPorts& ports_;
    gpu::Stage& stage_;
    Threads threads_;
    const Clock& clock_;
    Half<&StageTask::start_sample> starter_half_{*this};
    Half<&StageTask::serve> gpu_half_{*this};
    std::vector<const std::byte*> payloads_;
    std::atomic<bool> handed_over_{false};
    std::atomic<bool> failed_{false};
    Error failure_;
    monitor::Counter unarmed_;
    monitor::Counter awaited_;
};

}  // namespace executor::runtime
