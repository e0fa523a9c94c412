#include "tools/analysis/steps.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using gpu::GpuBackend;
using gpu::detail::Dispatch;

Step step_of(const Dataflow& flow, std::size_t index, std::string what) {
    const Activity& activity = flow.activities[index];
    const Thread& thread = flow.threads[activity.thread];
    Step step{std::move(what), activity.cost, activity.response, activity.thread};
    if (thread.cpu < 0)
        step.gap = thread.priority == 0 ? "the pool has no realtime scheduling"
                                        : fmt::format("'{}' is not pinned to a 'cpu'", thread.name);
    if (activity.reads_a_bus && thread.may_rest) step.thread.reset();
    return step;
}

/// `steps` has the starter's.
void add_device(std::vector<Step>& steps, const Dataflow& flow, std::size_t index) {
    const model::Task& task = flow.system.tasks[index];
    const Dataflow::Stage& stage = *flow.stages[index];
    const Step serving = step_of(flow, stage.serving, fmt::format("the GPU's thread, for {}", task.name));
    const bool is_armed = is_armed_in_time(flow, index);
    if (stage.planned.starter_spins && is_armed && stage.device_response <= stage.planned.budget) {
        if (steps[0].gap.empty()) steps[0].gap = serving.gap;
    } else {
        steps[0].what = "starting " + task.name;
        if (!is_armed) steps.push_back(serving);
        steps.push_back({task.name, stage.planned.budget, stage.device_response});
        if (stage.planned.backend == GpuBackend::CUDA) {
            const Duration pause = runtime::detail::polling_pause(stage.device_response);
            steps.push_back({"polling for " + task.name, pause, pause});
        }
        steps.push_back(serving);
    }
    if (stage.on_host && flow.threads[flow.activities[*stage.on_host].thread].priority == 0) {
        steps[0].gap = fmt::format("gpu '{}' has priority 1, so the host backend below it has no realtime scheduling",
                                   flow.system.gpus[task.runs_on.index].name);
    }
    // Beyond those in flight, a sample waits for the whole way of the ones before it.
    const Duration once = total_of(steps);
    if (once < unbounded && flow.releases_of(index).within(once) > task.in_flight) {
        const std::array demands{Demand{&flow.releases_of(index), once}};
        const Duration queued = worst_response(demands, {});
        steps.insert(steps.begin(),
                     {"earlier samples of " + task.name, 0ns, queued < unbounded ? queued - once : unbounded});
    }
}

}  // namespace

Duration total_of(const std::vector<Step>& steps) {
    Duration total{};
    for (const Step& step : steps) total = plus(total, step.time);
    return total;
}

Step receiving(const Dataflow& flow, std::size_t edge) {
    const auto import = std::ranges::find(flow.system.imports, edge, &model::Import::edge);
    const std::size_t activity = import != flow.system.imports.end()
                                     ? flow.imports[static_cast<std::size_t>(import - flow.system.imports.begin())]
                                     : flow.channels[flow.system.edges[edge].channel].reading;
    return step_of(flow, activity, "receiving " + flow.system.edges[edge].name);
}

Step sending(const Dataflow& flow, std::size_t channel) {
    return step_of(flow, flow.channels[channel].sending, "sending on " + flow.system.channels[channel].name);
}

/// There is one gate more than samples in flight, and each is replaced when its sample is done.
bool is_armed_in_time(const Dataflow& flow, std::size_t task) {
    const Dataflow::Stage& stage = *flow.stages[task];
    if (!stage.is_gated || flow.system.tasks[task].dispatch == Dispatch::resident) return stage.is_gated;
    const Duration renewal =
        plus(plus(flow.activities[task].response, stage.device_response), flow.activities[stage.serving].response);
    return renewal < unbounded && flow.releases_of(task).within(renewal) <= flow.system.tasks[task].in_flight + 1;
}

const Thread* starver_of(const Dataflow& flow, std::size_t task) {
    if (!flow.stages[task] || !flow.stages[task]->planned.starter_spins || is_armed_in_time(flow, task)) return nullptr;
    const Thread& starter = flow.threads[flow.activities[task].thread];
    const Thread& server = flow.threads[flow.activities[flow.stages[task]->serving].thread];
    // The GPU's own second thread has its core, whatever that is, so there would be no remedy.
    return !starter.is_gpus && starter.cpu >= 0 && starter.cpu == server.cpu && starter.priority >= server.priority
               ? &starter
               : nullptr;
}

double device_share(const Dataflow& flow, std::size_t task) {
    return flow.stages[task] && !flow.stages[task]->on_host
               ? Demand{&flow.releases_of(task), flow.stages[task]->planned.budget}.share()
               : 0;
}

std::vector<Step> running(const Dataflow& flow, std::size_t index) {
    const model::Task& task = flow.system.tasks[index];
    std::vector<Step> steps{step_of(flow, index, task.name)};
    if (flow.stages[index]) add_device(steps, flow, index);
    std::string& gap = steps[0].gap;
    if (gap.empty() && (flow.stages[index] ? flow.stages[index]->planned.budget : task.budget) == 0ns)
        gap = fmt::format("'{}' has no 'budget'", task.name);
    if (gap.empty() && !flow.releases_of(index).is_known())
        gap = fmt::format("the rate of '{}' is not known", flow.system.edges[task.inputs[0]].name);
    return steps;
}

}  // namespace executor::analysis
