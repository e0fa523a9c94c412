#include "tools/analysis/timing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/support/backend_names.hpp"
#include "src/support/text.hpp"
#include "tools/analysis/paths.hpp"
#include "tools/analysis/propagation.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
Bound bound_of(const model::Named& named, Bound::Kind kind, Duration deadline, const std::vector<Step>& steps,
               const Dataflow& dataflow) {
    Bound bound{named, kind, deadline};
    const auto unknown = std::ranges::find_if(steps, [](const Step& step) { return !step.gap.empty(); });
    if (unknown != steps.end()) {
        bound.gap = unknown->gap;
        return bound;
    }
    const std::vector<Step> separated = separate_waiting(steps, dataflow);
    bound.time = total_of(separated);
    for (const Step& step : separated) bound.parts.push_back({step.what, step.time, step.cost == 0ns});
    return bound;
}

void add_bus(Timing& timing, const Bus& bus, const Dataflow& dataflow) {
    Load load{bus.name, {{"this node", 0}, {"other nodes", 0}}};
    for (std::size_t i = 0; i < bus.flows.size(); ++i) {
        const Flow& flow = bus.flows[i];
        const Sender& sender = bus.senders[i];
        if (!flow.is_ours && !flow.arrivals.is_known()) continue;
        load.parts[flow.is_ours ? 0 : 1].second += Demand{&flow.arrivals, flow.time}.share();
        Step step{"the frame", flow.time, flow.response};
        if (!flow.arrivals.is_known())
            step.gap = "its rate is not known: give it a 'min_gap', or its source a cycle time";
        if (bus.wire.bitrate == 0) step.gap = fmt::format("'{}' has no 'bitrate'", bus.name);
        Duration deadline = sender.route != nullptr ? sender.route->max_age : sender.message->cycle_time;
        if (sender.output != nullptr) deadline = sender.output->deadline;
        timing.bounds.push_back(bound_of(sender, sender.route != nullptr ? Bound::Kind::route : Bound::Kind::message,
                                         deadline, {step}, dataflow));
        timing.bounds.back().is_ours = flow.is_ours;
    }
    if (bus.wire.bitrate != 0) timing.buses.push_back(std::move(load));
}

std::vector<Load> core_loads(const Dataflow& dataflow) {
    std::map<int, Load> loads;
    for (const Thread& thread : dataflow.threads) {
        if (thread.cpu < 0) continue;
        Load& load = loads.emplace(thread.cpu, Load{fmt::to_string(thread.cpu)}).first->second;
        load.parts.emplace_back(thread.name, thread.polls ? std::max(thread.share, 1.0) : thread.share);
    }
    std::vector<Load> cores;
    cores.reserve(loads.size());
    for (auto& [cpu, load] : loads) cores.push_back(std::move(load));
    return cores;
}

Timing analyse_with(const model::System& system, const plan::Plan& plan, Traffic& traffic, gpu::GpuBackend backend) {
    Dataflow dataflow{system, plan, backend};
    find_responses(dataflow, traffic);
    Timing timing;
    for (const Bus& bus : traffic.buses()) add_bus(timing, bus, dataflow);
    timing.cores = core_loads(dataflow);
    for (const model::Gpu& gpu : system.gpus) timing.gpus.push_back({gpu.name});
    for (std::size_t i = 0; i < system.tasks.size(); ++i) {
        const model::Task& task = system.tasks[i];
        timing.bounds.push_back(
            bound_of(task, Bound::Kind::task, task.deadline, running(dataflow, task.leader.value_or(i)), dataflow));
        timing.bounds.back().has_no_rate = !dataflow.releases_of(task.leader.value_or(i)).is_known();
        // Wherever it runs, it cannot do more than one core's work.
        if (Bound& bound = timing.bounds.back();
            !bound.time && !task.on_gpu() && Demand{&dataflow.releases_of(i), task.budget}.share() > 1) {
            bound.time = unbounded;
        }
        if (!task.on_gpu() || task.leader) continue;
        timing.gpus[task.runs_on.index].parts.emplace_back(task.name, device_share(dataflow, i));
        if (const Thread* starver = starver_of(dataflow, i)) {
            const std::string& gpu = system.gpus[task.runs_on.index].name;
            timing.starvations.emplace_back(task.location,
                                            Error{fmt::format("'{}' waits in place for stage '{}' on cpu {}, and "
                                                              "leaves the thread of gpu '{}' no time to arm it again",
                                                              starver->name, task.name, starver->cpu, gpu),
                                                  fmt::format("give gpu '{}' another 'cpu'", gpu)});
        }
    }
    for (const model::Chain& chain : system.chains) {
        timing.bounds.push_back(
            bound_of(chain, Bound::Kind::chain, chain.deadline, steps_of(chain, system, dataflow, traffic), dataflow));
    }
    for (Bound& bound : timing.bounds) {
        if (bound.time && !system.gpus.empty()) bound.by_backend[bound.backend = name_of(backend)] = *bound.time;
    }
    return timing;
}

void keep_worse(Timing& worst, Timing other) {
    for (std::size_t i = 0; i < worst.bounds.size(); ++i) {
        Bound& kept = worst.bounds[i];
        Bound& bound = other.bounds[i];
        if (kept.time && (!bound.time || *bound.time > *kept.time)) std::swap(kept, bound);
        kept.by_backend.merge(bound.by_backend);
    }
    for (const auto loads : {&Timing::buses, &Timing::cores, &Timing::gpus}) {
        for (std::size_t i = 0; i < (worst.*loads).size(); ++i) {
            if ((other.*loads)[i].share() > (worst.*loads)[i].share()) (worst.*loads)[i] = (other.*loads)[i];
        }
    }
    if (worst.starvations.empty()) worst.starvations = std::move(other.starvations);
}

std::vector<std::string> assumptions_of(const model::System& system, const Traffic& traffic, const Timing& timing) {
    const model::Target& target = system.target;
    std::vector<std::string> lines{
        fmt::format(
            "Target '{}' wakes a thread in {}, and takes {} for a frame, {} for a task and {} for a GPU launch ({}).",
            target.name, format_duration(target.wake_up), format_duration(target.frame), format_duration(target.task),
            format_duration(target.gpu_launch), target.is_measured ? "measured" : "assumed"),
        "Every task keeps its budget, nothing fails, and no other realtime thread or interrupt takes a core."};
    for (const Bus& bus : traffic.buses()) {
        if (bus.wire.bitrate == 0) continue;
        const auto silent =
            std::ranges::count_if(bus.flows, [](const Flow& flow) { return !flow.arrivals.is_known(); });
        std::string line = fmt::format(
            "Bus '{}' has no errors, and no frames but this system's and those of its DBC, queued on time", bus.name);
        if (bus.wire.tx_depth > 0)
            line += fmt::format("; at most {} of ours wait below the channel's queue", bus.wire.tx_depth);
        if (silent > 0) line += fmt::format("; {} with no rate can block a frame, but add no load", silent);
        lines.push_back(line + ".");
    }
    const auto list = [&](std::string_view text, const auto& applies) {
        std::vector<std::string_view> names;
        for (const model::Task& task : system.tasks) {
            if (applies(task)) names.push_back(task.name);
        }
        const auto shown = std::span{names}.first(std::min<std::size_t>(names.size(), 8));
        if (!names.empty())
            lines.push_back(
                fmt::format("{}: {}{}.", text, fmt::join(shown, ", "), shown.size() < names.size() ? ", ..." : ""));
    };
    list("A task whose rate is not known delays others only once", [&](const model::Task& task) {
        return std::ranges::any_of(timing.bounds,
                                   [&](const Bound& bound) { return bound.has_no_rate && bound.name == task.name; });
    });
    list("A task with no budget takes no time from others", [](const model::Task& task) { return task.budget == 0ns; });
    list("No job of submit_gpu and no other process delays a stage with no 'reserve_sms'",
         [](const model::Task& task) { return task.on_gpu() && !task.leader && task.reserve_sms == 0; });
    list("A task on the pool adds no jitter to those after it", [](const model::Task& task) {
        return task.runs_on.kind == model::RunsOn::Kind::pool && !task.outputs.empty();
    });
    return lines;
}

}  // namespace

double Load::share() const noexcept {
    double total = 0;
    for (const auto& part : parts) total += part.second;
    return total;
}

Timing analyse_timing(const model::System& system) {
    const plan::Plan plan = plan::make_plan(system);
    Traffic traffic{system};
    std::optional<Timing> worst;
    for (const auto& [backend, name] : gpu::backend_names) {
        const auto lists_it = [wanted = backend](const model::Gpu& gpu) {
            return std::ranges::count(gpu.backends, wanted) > 0;
        };
        if (system.gpus.empty() ? worst.has_value() : std::ranges::none_of(system.gpus, lists_it)) continue;
        Timing timing = analyse_with(system, plan, traffic, backend);
        worst ? keep_worse(*worst, std::move(timing)) : void(worst = std::move(timing));
    }
    for (Bound& bound : worst->bounds) {
        const auto is_same = [&](const auto& entry) { return entry.second == bound.time; };
        if (std::ranges::all_of(bound.by_backend, is_same)) bound.backend.clear();
    }
    worst->assumptions = assumptions_of(system, traffic, *worst);
    return std::move(*worst);
}

}  // namespace executor::analysis
