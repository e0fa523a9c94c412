#include "tools/analysis/paths.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

Step pause_of(std::string what, Duration time) { return {std::move(what), time, time}; }

void add_output(std::vector<Step>& steps, std::size_t index, const model::System& system, const Dataflow& dataflow,
                const Traffic& traffic) {
    const model::Edge& edge = system.edges[index];
    const model::Channel& channel = system.channels[edge.channel];
    const model::Output& output = *std::ranges::find(channel.outputs, index, &model::Output::edge);
    if (!output.on_write) {
        steps.push_back(pause_of("the period of " + edge.name, output.period));
    } else if (output.min_gap > 0ns) {
        steps.push_back(pause_of("the min_gap of " + edge.name, output.min_gap));
    }
    steps.push_back(sending(dataflow, edge.channel));
    const Flow& flow = traffic.flow_of(edge.channel, *edge.messages[0]);
    steps.push_back({edge.name + " on the bus", flow.time, flow.response});
    if (traffic.bus_of(edge.channel).wire.bitrate == 0)
        steps.back().gap = fmt::format("'{}' has no 'bitrate'", channel.name);
}

}  // namespace

std::vector<Step> steps_of(const model::Chain& chain, const model::System& system, const Dataflow& dataflow,
                           const Traffic& traffic) {
    std::vector<Step> steps;
    if (chain.input) steps.push_back(receiving(dataflow, *chain.input));
    std::optional<std::size_t> previous;
    for (const auto& [index, is_triggered] : chain.hops) {
        const std::size_t task = system.tasks[index].leader.value_or(index);
        if (std::exchange(previous, task) == task) continue;
        if (!is_triggered || task != index) {
            steps.push_back(
                pause_of("the next release of " + system.tasks[task].name, dataflow.releases_of(task).longest_pause()));
        }
        std::ranges::move(running(dataflow, task), std::back_inserter(steps));
    }
    if (chain.output) add_output(steps, *chain.output, system, dataflow, traffic);
    return steps;
}

std::vector<Step> separate_waiting(const std::vector<Step>& steps, const Dataflow& dataflow) {
    std::vector<Step> separated;
    for (auto step = steps.begin(); step != steps.end();) {
        const Step& first = *step;
        Duration cost{};
        Duration time{};
        do {
            if (step->cost > 0ns) separated.push_back(pause_of(step->what, step->cost));
            cost += step->cost;
            time = plus(time, step->time);
        } while (++step != steps.end() && first.thread && step->thread == first.thread);
        std::string what = first.cost > 0ns ? "what comes before " + first.what : first.what;
        if (first.thread) {
            const Thread& thread = dataflow.threads[*first.thread];
            time = std::min(time, thread.busy);
            what = fmt::format("{}wake-up, and other work of '{}' or above it on cpu {}",
                               thread.is_throttled ? "realtime throttling, " : "", thread.name, thread.cpu);
        }
        if (time > cost) separated.push_back({what, 0ns, time < unbounded ? time - cost : unbounded});
    }
    return separated;
}

}  // namespace executor::analysis
