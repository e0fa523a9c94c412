#include "tools/analysis/propagation.hpp"

#include <algorithm>

#include "tools/analysis/steps.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using gpu::GpuBackend;
using gpu::detail::Dispatch;

void propagate_from_buses(Dataflow& flow, const Traffic& traffic) {
    for (std::size_t index = 0; index < flow.system.channels.size(); ++index) {
        Activity& reading = flow.activities[flow.channels[index].reading];
        reading.arrivals = {};
        for (const model::Input& input : flow.system.channels[index].inputs) {
            // A scan is complete once in its messages' longest cycle, whenever the last of them comes.
            Arrivals::Stream slowest{0ns};
            for (const can::dbc::Message* message : flow.system.edges[input.edge].messages) {
                const Arrivals frames = Traffic::on_arrival(traffic.flow_of(index, *message));
                reading.arrivals.add(frames);
                flow.samples[input.edge] = frames.delayed(reading.response);
                for (const Arrivals::Stream& stream : flow.samples[input.edge].streams) {
                    slowest = {std::max(slowest.period, stream.period), std::max(slowest.jitter, stream.jitter)};
                }
            }
            if (flow.system.edges[input.edge].messages.size() > 1 && slowest.period > 0ns)
                flow.samples[input.edge] = {{slowest}};
        }
        for (const model::Route& route : flow.system.routes) {
            if (route.from == index) reading.arrivals.add(traffic.offered_to(route));
        }
        // No frame is shorter than 47 bits.
        if (const Wire& wire = traffic.bus_of(index).wire; wire.bitrate != 0) {
            reading.arrivals.gap = Duration{(wire.data_bitrate != 0 ? 30'000'000'000 : 47'000'000'000) / wire.bitrate};
        }
    }
}

void propagate_through(Dataflow& flow, std::size_t index) {
    const model::Task& task = flow.system.tasks[index];
    Activity& activity = flow.activities[index];
    const std::size_t leader = task.leader.value_or(index);
    if (!task.leader)
        activity.arrivals = task.period > 0ns ? Arrivals::every(task.period) : flow.samples[task.inputs[0]];
    if (std::optional<Dataflow::Stage>& stage = flow.stages[index]) {
        Activity& serving = flow.activities[stage->serving];
        const Arrivals rung = activity.arrivals.delayed(activity.response);
        stage->on_device = rung.delayed(is_armed_in_time(flow, index) ? 0ns : serving.response);
        // Its work comes before the device's, or after, or both.
        serving.arrivals = rung.delayed(stage->device_response);
        if (stage->on_host) flow.activities[*stage->on_host].arrivals = stage->on_device;
    }
    const Arrivals written = flow.releases_of(leader).delayed(total_of(running(flow, leader)));
    for (const std::size_t edge : task.outputs) flow.samples[edge] = written;
}

Arrivals frames_of(const Dataflow& flow, const Traffic& traffic, const Sender& sender) {
    if (const model::Route* route = sender.route) {
        Arrivals frames = traffic.offered_to(*route);
        const Arrivals limit{{{route->min_gap, (route->burst - 1) * route->min_gap}}};
        if (route->min_gap > 0ns && (!frames.is_known() || limit.per_second() < frames.per_second())) frames = limit;
        return frames.delayed(
            plus(flow.activities[flow.channels[route->from].reading].response, sending(flow, route->to).time));
    }
    const model::Output& output = *sender.output;
    if (!output.on_write || !flow.system.edges[output.edge].writer) return Arrivals::every(output.period);
    if (!flow.samples[output.edge].is_known()) return Arrivals::every(output.min_gap);
    Arrivals frames = flow.samples[output.edge].delayed(plus(sending(flow, sender.channel).time, output.min_gap));
    // Repeats and substitutes come only in a silence.
    for (const Duration silence : {output.period, output.substitute ? output.max_age : 0ns}) {
        if (silence > 0ns && silence < frames.longest_pause()) frames.add(Arrivals::every(silence));
    }
    if (output.min_gap > 0ns) {
        frames.gap = output.min_gap;
        frames.gap_jitter = 0ns;
    }
    return frames;
}

void propagate_to_buses(Dataflow& flow, Traffic& traffic) {
    std::vector<Arrivals> sent(flow.system.channels.size());
    for (Bus& bus : traffic.buses()) {
        for (std::size_t i = 0; i < bus.flows.size(); ++i) {
            if (!bus.flows[i].is_ours) continue;
            const Arrivals frames = frames_of(flow, traffic, bus.senders[i]);
            sent[bus.senders[i].channel].add(frames);
            if (std::exchange(bus.flows[i].arrivals, frames) != frames) bus.is_analysed = false;
        }
    }
    for (std::size_t i = 0; i < sent.size(); ++i) flow.activities[flow.channels[i].sending].arrivals = sent[i];
}

void propagate(Dataflow& flow, Traffic& traffic, const std::vector<std::size_t>& order) {
    propagate_from_buses(flow, traffic);
    for (const model::Import& import : flow.system.imports) {
        const auto position = static_cast<std::size_t>(&import - flow.system.imports.data());
        Activity& taking = flow.activities[flow.imports[position]];
        taking.arrivals = import.source && flow.samples[*import.source].is_known() ? flow.samples[*import.source]
                                                                                   : Arrivals::every(import.period);
        flow.samples[import.edge] = taking.arrivals.delayed(taking.response);
    }
    for (const std::size_t task : order) propagate_through(flow, task);
    propagate_to_buses(flow, traffic);
}

/// A stream's priority preempts nothing, so whatever shares a stage's SMs may come first.
bool analyse_devices(Dataflow& flow) {
    const auto is_alone = [&](std::size_t task) {
        const model::Task& config = flow.system.tasks[task];
        return flow.stages[task]->planned.backend == GpuBackend::CUDA &&
               (config.reserve_sms > 0 || config.dispatch == Dispatch::resident);
    };
    const auto device_of = [&](std::size_t task) {
        return std::pair{flow.stages[task]->planned.backend,
                         flow.system.gpus[flow.system.tasks[task].runs_on.index].device};
    };
    bool changed = false;
    for (std::size_t task = 0; task < flow.stages.size(); ++task) {
        if (!flow.stages[task]) continue;
        Dataflow::Stage& stage = *flow.stages[task];
        std::vector<Demand> demands;
        for (std::size_t other = 0; other < flow.stages.size() && !is_alone(task); ++other) {
            if (other == task || !flow.stages[other] || is_alone(other) || device_of(other) != device_of(task))
                continue;
            demands.push_back({&flow.stages[other]->on_device, flow.stages[other]->planned.budget});
        }
        demands.push_back({&stage.on_device, stage.planned.budget});
        const Duration response =
            stage.on_host ? flow.activities[*stage.on_host].response : worst_response(demands, {});
        changed = changed || response > stage.device_response;
        stage.device_response = std::max(stage.device_response, response);
    }
    return changed;
}

}  // namespace

void find_responses(Dataflow& flow, Traffic& traffic) {
    constexpr int most_rounds = 60;
    const std::vector<std::size_t> order = plan::in_flow_order(flow.system);
    for (int round = 0; round <= 2 * most_rounds; ++round) {
        propagate(flow, traffic, order);
        const std::vector<Activity> before = round >= most_rounds ? flow.activities : std::vector<Activity>{};
        const bool on_buses = traffic.analyse();
        const bool on_devices = analyse_devices(flow);
        if (!analyse_cores(flow.threads, flow.activities, flow.system.target) && !on_buses && !on_devices) break;
        for (std::size_t i = 0; i < before.size(); ++i) {
            if (flow.activities[i].response != before[i].response) flow.activities[i].response = unbounded;
        }
    }
}

}  // namespace executor::analysis
