#include "tools/analysis/paths.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/analysis/propagation.hpp"
#include "tools/analysis/sending.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

/// A sample that a task only reads waits for the task's next run.
Step wait_for_release(const Dataflow& flow, std::size_t task, model::ModeSet modes) {
    const std::vector<model::Task>& tasks = flow.system.tasks;
    const Pause pause = flow.releases_of(task).pause;
    Step step = wait_for("the next release of " + tasks[task].name, pause.time);
    const auto waits_for = [&](std::size_t writer) {
        return fmt::format("'{}' runs only when '{}' writes, ", tasks[task].name, tasks[writer].name);
    };
    const std::string otherwise =
        fmt::format("give '{}' a 'period', or trigger it by the chain's sample", tasks[task].name);
    if ((modes & ~pause.modes) != 0) {
        step.gap = {fmt::format("what triggers '{}' does not run in each mode of the chain", tasks[task].name),
                    otherwise};
    } else if (pause.sparse) {
        step.gap = {waits_for(*pause.sparse) + "which it does not always do", otherwise};
    } else if (!pause.unpromised.empty()) {
        const std::size_t writer = *pause.unpromised.begin();
        step.gap = {
            waits_for(writer) + "and nothing says that each of its runs does",
            fmt::format("give '{}' 'always_writes: true' if that is so; or else {}", tasks[writer].name, otherwise)};
    } else if (pause.time >= unbounded) {
        step.gap = {fmt::format("nothing bounds the time between two releases of '{}'", tasks[task].name), otherwise};
    }
    return step;
}

std::size_t flow_of_output(const model::Chain& chain, const Dataflow& flow, const Traffic& traffic) {
    const model::Edge& edge = flow.system.edges[*chain.output];
    return traffic.index_of(edge.channel, *edge.messages[0]);
}

Error find_overflow(const model::Task& task, Duration response, const Dataflow& flow) {
    for (const std::size_t edge : task.triggers()) {
        const model::Edge& trigger = flow.system.edges[edge];
        const std::int64_t waiting = Demand{&flow.samples[edge].events.arrivals}.jobs_within(response);
        if (waiting <= static_cast<std::int64_t>(trigger.depth)) continue;
        return {fmt::format("{} samples of '{}' can wait for '{}', and {} are kept", waiting, trigger.name, task.name,
                            trigger.depth),
                trigger.kind == model::Edge::Kind::topic ? "raise the topic's 'depth'" : "run the task on the channel"};
    }
    return {};
}

}  // namespace

model::ModeSet modes_of(const model::Chain& chain, const model::System& system) {
    model::ModeSet modes = system.all_modes();
    for (const model::Hop& hop : chain.hops)
        modes &= system.tasks[system.tasks[hop.task].leader.value_or(hop.task)].modes;
    return modes;
}

Steps steps_of(const model::Chain& chain, const Dataflow& flow, const Traffic& traffic) {
    Steps steps;
    const auto append = [&](Steps more) { std::ranges::move(more, std::back_inserter(steps)); };
    if (chain.lead) {
        for (const auto& [what, time] : chain.lead->parts) steps.push_back({what, time, time});
        steps.push_back({.what = {}, .gap = chain.lead->gap, .guess = chain.lead->guess});
    }
    if (chain.input) steps.push_back(step_of(flow, *flow.samples[*chain.input].making));
    if (chain.input && flow.system.edges[*chain.input].is_long())
        steps.back().gap = {"an ordinary thread joins its frames", "start the chain at a message of 8 bytes"};
    std::optional<std::size_t> previous;
    for (const auto& [index, is_triggered] : chain.hops) {
        const std::size_t task = flow.system.tasks[index].leader.value_or(index);
        if (std::exchange(previous, task) == task) continue;
        if (!is_triggered || task != index) steps.push_back(wait_for_release(flow, task, modes_of(chain, flow.system)));
        append(steps_of_task(flow, task));
    }
    if (!chain.output) return steps;
    const Bus& bus = traffic.bus_of(flow.system.edges[*chain.output].channel);
    const std::size_t index = flow_of_output(chain, flow, traffic);
    append(wait_for_frame(flow, bus.senders[index]));
    append(steps_of_frame(flow, bus, index));
    return steps;
}

Steps steps_from_release(std::size_t task, const Dataflow& flow) {
    Steps steps = steps_of_task(flow, task);
    if (!flow.system.tasks[task].only_trigger()) {
        // A sample's release is when its frame was read, which may have been with others.
        Duration wait{};
        for (const std::size_t edge : flow.system.tasks[task].triggers()) {
            const Activity& making = flow.activities[*flow.samples[edge].making];
            if (making.kind == Activity::Kind::reading) wait = std::max(wait, making.response);
        }
        if (wait > 0ns) steps.insert(steps.begin(), wait_for("frames that were read with its own", wait));
    }
    const std::vector<std::size_t>& causes = flow.activities[task].causes;
    if (causes.size() != 1 || flow.activities[causes[0]].kind != Activity::Kind::reading) return steps;
    const Activity& reading = flow.activities[causes[0]];
    const bool reads_others = flow.system.channels[reading.thread].inputs.size() > 1 ||
                              std::ranges::count(flow.system.routes, reading.thread, &model::Route::from) > 0;
    if (!reads_others && reading.releases.spacing >= reading.response) return steps;
    const Duration from_arrival = total_of(share_waiting({step_of(flow, causes[0]), steps[0]}, flow));
    const Duration wait = from_arrival - flow.target.wake_up - reading.cost - steps[0].time;
    if (wait <= 0ns || (from_arrival >= unbounded && flow.threads[reading.thread].cpu < 0)) return steps;
    steps.insert(steps.begin(),
                 wait_for("frames that were read with its own", from_arrival < unbounded ? wait : unbounded));
    return steps;
}

Error find_loss(const model::Chain& chain, const Dataflow& flow, const Traffic& traffic) {
    if (chain.lead && !chain.lead->loss.message.empty()) return chain.lead->loss;
    for (const auto& [index, is_triggered] : chain.hops) {
        const model::Task& task = flow.system.tasks[index];
        if (task.leader) continue;
        const Duration response = total_of(share_waiting(steps_of_task(flow, index), flow));
        if (task.on_gpu() && task.deadline > 0ns && response > task.deadline)
            return {fmt::format("'{}' gives up a sample that is late", task.name), "give it a longer 'deadline'"};
        if (!is_triggered) continue;
        if (task.period > 0ns && task.trigger_count == 0 && response > task.period)
            return {fmt::format("'{}' can miss a period", task.name), "give it a longer 'period'"};
        if (!task.on_gpu() && flow.activities[index].most_pending == 1) continue;
        if (Error loss = find_overflow(task, response, flow); !loss.message.empty()) return loss;
    }
    if (chain.output && can_be_superseded(flow, traffic.bus_of(flow.system.edges[*chain.output].channel),
                                          flow_of_output(chain, flow, traffic))) {
        return {fmt::format("'{}' can be written again, or grow too old, before its frame has left",
                            flow.system.edges[*chain.output].name),
                "if only the latest value matters, send it cyclically; or else shorten its wait"};
    }
    return {};
}

}  // namespace executor::analysis
