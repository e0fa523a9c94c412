#include "src/runtime/task/task.hpp"

#include <fmt/core.h>

#include <exception>

namespace executor::runtime {

Result<void> Task::run_on_cpu(Worker& worker, detail::Values parameters, const Clock& clock,
                              const IWorkTiming& timing) {
    const detail::TaskConfig& config = ports.config();
    try {
        worker.add(on_cpu.emplace(ports, worker, config.make_task(parameters), clock, timing), config.name);
    } catch (const std::exception& error) {
        return Error{fmt::format("task '{}' cannot start: {}", config.name, error.what())};
    }
    trigger.bind(worker.waker);
    return {};
}

void Task::run_on_gpu(Worker& starter, Worker& gpu, const LoadedStage& loaded, const Clock& clock,
                      const IWorkTiming& timing) {
    const detail::StageOnBackend& planned = detail::on_backend(ports.config().backends, loaded.gpu->backend());
    budget = planned.budget;
    on_gpu.emplace(
        ports, *loaded.stage, loaded.fallback,
        StageTask::Threads{
            .starter = starter, .gpu = gpu, .planned = planned, .polls = !loaded.gpu->traits().signals_completion},
        clock, timing);
    trigger.bind(starter.waker);
}

}  // namespace executor::runtime
