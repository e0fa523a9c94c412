#include "tools/analysis/dataflow.hpp"

#include <algorithm>

namespace executor::analysis {

Dataflow::Dataflow(const model::System& checked, const plan::Plan& plan, gpu::GpuBackend backend)
    : system{checked}, activities(system.tasks.size()), stages(system.tasks.size()), samples(system.edges.size()) {
    const model::Target& target = system.target;
    for (const plan::Worker& worker : plan.workers) {
        using Kind = plan::Worker::Kind;
        add_thread(worker, worker.kind == Kind::pooled);
        threads.back().is_gpus = worker.kind == Kind::gpu || worker.kind == Kind::starter;
    }
    for (const model::Channel& channel : system.channels) {
        const std::size_t thread = plan::worker_of(system, {model::RunsOn::Kind::channel, channels.size()});
        // With a tx_depth, it also reads each frame's confirmation.
        channels.push_back(
            {add_activity(thread, target.frame), add_activity(thread, target.frame * (channel.tx_depth ? 2 : 1))});
        activities[channels.back().reading].reads_a_bus = true;
    }
    for (const model::Import& import : system.imports) {
        const std::size_t thread = *plan.edges[import.edge].writer;
        threads[thread].polls = import.polls;
        imports.push_back(add_activity(thread, target.frame));
    }
    const auto is_frame = [&](std::size_t edge) { return system.edges[edge].is_from_dbc(); };
    for (const std::size_t index : plan::in_flow_order(system)) {
        const model::Task& task = system.tasks[index];
        activities[index].thread = plan.tasks[index].worker;
        if (plan.tasks[index].stage) add_stage(index, plan.tasks[index], backend);
        if (!task.on_gpu())
            activities[index].cost =
                task.budget + target.task + std::ranges::count_if(task.outputs, is_frame) * target.frame;
    }
}

void Dataflow::add_thread(const model::Thread& thread, bool is_pooled) {
    threads.push_back({thread});
    if (system.target.cores == 1 && !is_pooled) threads.back().cpu = 0;
}

std::size_t Dataflow::add_activity(std::size_t thread, Duration cost) {
    activities.push_back({thread, cost});
    return activities.size() - 1;
}

void Dataflow::add_stage(std::size_t index, const plan::Task& planned, gpu::GpuBackend wanted) {
    const model::Task& task = system.tasks[index];
    const model::Target& target = system.target;
    const auto& listed = system.gpus[task.runs_on.index].backends;
    const gpu::GpuBackend backend = std::ranges::count(listed, wanted) > 0 ? wanted : listed[0];
    Stage& stage = stages[index].emplace(
        Stage{runtime::detail::on_backend(planned.stage->backends, backend), plan::is_gated(task, backend)});
    const auto spinning = [&](bool spins) { return spins ? stage.planned.budget : Duration::zero(); };

    activities[index] = {planned.stage->starter, target.task + spinning(stage.planned.starter_spins)};
    const bool on_host = backend == gpu::GpuBackend::HOST;
    const bool is_resident = task.dispatch == gpu::detail::Dispatch::resident && stage.is_gated;
    const Duration calls = on_host || is_resident ? target.task : target.gpu_launch;
    stage.serving = add_activity(
        planned.worker, target.task + calls + spinning(stage.planned.gpu_thread_spins && !stage.planned.starter_spins));
    if (!on_host) return;
    add_thread(planned.stage->host_thread, false);
    stage.on_host = add_activity(threads.size() - 1, target.task + stage.planned.budget);
}

}  // namespace executor::analysis
