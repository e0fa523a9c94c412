#include "tools/analysis/timing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/support/backend_names.hpp"
#include "tools/analysis/assumptions.hpp"
#include "tools/analysis/paths.hpp"
#include "tools/analysis/propagation.hpp"
#include "tools/analysis/sending.hpp"
#include "tools/analysis/stages.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

Bound bound_of(const model::Named& named, Bound::Kind kind, Duration deadline, const Steps& steps,
               const Dataflow& flow) {
    Bound bound{named, kind, deadline};
    const auto unknown = std::ranges::find_if(steps, [](const Step& step) { return !step.gap.message.empty(); });
    if (unknown != steps.end()) {
        bound.gap = unknown->gap;
        return bound;
    }
    const Steps shared = share_waiting(steps, flow);
    bound.time = total_of(shared);
    for (const Step& step : shared) {
        if (step.time > step.cost)
            bound.parts.push_back({step.wait, step.time < unbounded ? step.time - step.cost : unbounded, true});
        if (step.cost > 0ns) bound.parts.push_back({step.what, step.cost});
        if (bound.guess.message.empty()) bound.guess = step.guess;
    }
    return bound;
}

Bound bound_of_another_node(const Bus& bus, std::size_t index, const Dataflow& flow) {
    const Flow& frames = bus.flows[index];
    Step step{"the frame", frames.time, frames.response, {}, "frames before it"};
    if (bus.wire.bitrate == 0) step.gap = {fmt::format("'{}' has no 'bitrate'", bus.name)};
    Bound bound =
        bound_of(bus.senders[index], Bound::Kind::message, bus.senders[index].message->cycle_time, {step}, flow);
    bound.is_ours = false;
    return bound;
}

Bound bound_of_ours(const Bus& bus, std::size_t index, const Dataflow& flow) {
    const Sender& sender = bus.senders[index];
    const model::Route* route = sender.route;
    Steps steps = steps_of_frame(flow, bus, index);
    // The bus can be judged by itself, so that a channel that is not pinned hides no miss there.
    const Steps on_bus{steps.back()};
    const auto bound_with = [&](const Steps& way) {
        return bound_of(sender, route != nullptr ? Bound::Kind::route : Bound::Kind::message,
                        route != nullptr ? route->max_age : sender.output->deadline, way, flow);
    };
    Bound bound = bound_with(steps);
    if (!bound.time) {
        const Error gap = bound.gap;
        bound = bound_with(on_bus);
        if (bound.time) bound.guess = gap;
    }
    bound.modes = route != nullptr ? route->modes : sender.output->modes;
    bound.states_deadline = route == nullptr && sender.output->states_deadline;
    if (route == nullptr || !bound.time || bound.is_missed()) return bound;
    const std::int64_t waiting = bus.flows[index].arrivals.within(*bound.time);
    if (waiting > static_cast<std::int64_t>(route->queue))
        bound.loss = {fmt::format("{} frames can wait, and {} are kept", waiting, route->queue), "raise its 'queue'"};
    return bound;
}

bool can_pause(const Sender& sender, const Dataflow& flow) {
    const model::Output* output = sender.output;
    if (output == nullptr || (flow.system.all_modes() & ~output->modes) != 0) return true;
    const Pause& pause = flow.samples[output->edge].pause;
    return output->period == 0ns && (pause.sparse || !pause.unpromised.empty() || pause.time >= unbounded ||
                                     (flow.system.all_modes() & ~pause.modes) != 0);
}

void add_bus(Timing& timing, const Bus& bus, const Dataflow& flow) {
    Load load{bus.name, {{"this node", 0}, {"other nodes", 0}}, count_unrated(bus)};
    load.location = std::ranges::find(flow.system.channels, bus.name, &model::Channel::name)->location;
    for (std::size_t i = 0; i < bus.flows.size(); ++i) {
        const Flow& frames = bus.flows[i];
        if (!frames.is_ours && !frames.arrivals.is_known()) continue;
        load.parts[frames.is_ours ? 0 : 1].second += Demand{&frames.arrivals, frames.time}.share();
        const Sender& sender = bus.senders[i];
        if (frames.is_ours) timing.sent.emplace_back(frames).can_pause = can_pause(sender, flow);
        if (sender.is_remote || (sender.message == nullptr && sender.route == nullptr)) continue;
        timing.bounds.push_back(frames.is_ours ? bound_of_ours(bus, i, flow) : bound_of_another_node(bus, i, flow));
    }
    if (bus.wire.bitrate != 0) timing.buses.push_back(std::move(load));
}

std::vector<Load> core_loads(const Dataflow& flow) {
    std::map<int, Load> loads;
    for (const Thread& thread : flow.threads) {
        if (thread.cpu < 0) continue;
        Load& load = loads.emplace(thread.cpu, Load{fmt::to_string(thread.cpu)}).first->second;
        load.parts.emplace_back(thread.name, thread.polls ? std::max(thread.share, 1.0) : thread.share);
    }
    std::vector<Load> cores;
    cores.reserve(loads.size());
    for (auto& [cpu, load] : loads) cores.push_back(std::move(load));
    return cores;
}

void add_task(Timing& timing, std::size_t index, const Dataflow& flow) {
    const model::Task& task = flow.system.tasks[index];
    Bound& bound = timing.bounds.emplace_back(
        bound_of(task, Bound::Kind::task, task.deadline, steps_from_release(task.leader.value_or(index), flow), flow));
    bound.modes = flow.system.tasks[task.leader.value_or(index)].modes;
    bound.states_deadline = task.states_deadline;
    bound.is_pooled = task.runs_on.kind == model::RunsOn::Kind::pool;
    // Wherever it runs, it cannot do more than one core's work.
    if (!bound.time && !task.on_gpu() && Demand{&flow.activities[index].releases.arrivals, task.budget}.share() > 1)
        bound.time = unbounded;
    if (!task.on_gpu() || task.leader) return;
    timing.gpus[task.runs_on.index].parts.emplace_back(task.name, device_share(flow, index));
    if (const Thread* starver = starver_of(flow, index)) {
        const std::string& gpu = flow.system.gpus[task.runs_on.index].name;
        timing.starvations.emplace_back(task.location,
                                        Error{fmt::format("'{}' waits in place for stage '{}' on cpu {}, and "
                                                          "leaves the thread of gpu '{}' no time to arm it again",
                                                          starver->name, task.name, starver->cpu, gpu),
                                              fmt::format("give gpu '{}' another 'cpu'", gpu)});
    }
}

Timing analyse_with(const model::System& system, const plan::Plan& plan, Traffic traffic, gpu::GpuBackend backend,
                    bool on_fallbacks) {
    Dataflow flow{system, plan, backend, on_fallbacks};
    find_responses(flow, traffic);
    Timing timing{.cores = core_loads(flow), .assumptions = assumptions_of(flow, traffic)};
    for (const Bus& bus : traffic.buses()) add_bus(timing, bus, flow);
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        if (system.edges[i].publication) timing.published[i] = flow.samples[i].events.arrivals;
    }
    for (const model::Gpu& gpu : system.gpus) timing.gpus.push_back({gpu.name});
    for (std::size_t i = 0; i < system.tasks.size(); ++i) add_task(timing, i, flow);
    for (const model::Chain& chain : system.chains) {
        Bound& bound = timing.bounds.emplace_back(
            bound_of(chain, Bound::Kind::chain, chain.deadline, steps_of(chain, flow, traffic), flow));
        bound.states_deadline = true;
        bound.modes = modes_of(chain, system);
        if (bound.time && *bound.time < unbounded) bound.loss = find_loss(chain, flow, traffic);
    }
    for (Bound& bound : timing.bounds) {
        if (bound.time && !system.gpus.empty()) bound.by_backend[bound.backend = name_of(backend)] = *bound.time;
    }
    return timing;
}

/// With another backend the same events come, with another jitter.
void keep_worse(Arrivals& worst, const Arrivals& other) {
    const auto is_alike = [](const Arrivals::Stream& left, const Arrivals::Stream& right) {
        return left.period == right.period && left.count == right.count;
    };
    if (!std::ranges::equal(worst.streams, other.streams, is_alike)) return worst.add(other);
    for (std::size_t i = 0; i < worst.streams.size(); ++i)
        worst.streams[i].jitter = std::max(worst.streams[i].jitter, other.streams[i].jitter);
    worst.gap = std::min(worst.gap, other.gap);
    worst.gap_jitter = std::max(worst.gap_jitter, other.gap_jitter);
}

void keep_worse_for_others(Timing& worst, const Timing& other) {
    for (std::size_t i = 0; i < worst.sent.size(); ++i) {
        keep_worse(worst.sent[i].arrivals, other.sent[i].arrivals);
        worst.sent[i].response = std::max(worst.sent[i].response, other.sent[i].response);
    }
    for (auto& [edge, arrivals] : worst.published) keep_worse(arrivals, other.published.at(edge));
}

void keep_worse(Timing& worst, Timing other) {
    keep_worse_for_others(worst, other);
    for (std::size_t i = 0; i < worst.bounds.size(); ++i) {
        Bound& kept = worst.bounds[i];
        Bound& bound = other.bounds[i];
        if (kept.time && (!bound.time || *bound.time > *kept.time)) std::swap(kept, bound);
        kept.by_backend.merge(bound.by_backend);
        if (kept.guess.message.empty()) kept.guess = bound.guess;
        if (kept.loss.message.empty()) kept.loss = bound.loss;
    }
    for (const auto loads : {&Timing::buses, &Timing::cores, &Timing::gpus}) {
        for (std::size_t i = 0; i < (worst.*loads).size(); ++i) {
            if ((other.*loads)[i].share() > (worst.*loads)[i].share()) (worst.*loads)[i] = (other.*loads)[i];
        }
    }
    if (worst.starvations.empty()) worst.starvations = std::move(other.starvations);
}

}  // namespace

double Load::share() const noexcept {
    double total = 0;
    for (const auto& part : parts) total += part.second;
    return total;
}

Timing analyse_plan(const model::System& system, const plan::Plan& plan) {
    const Traffic traffic{system};
    const auto with_each_backend = [&](bool on_fallbacks) {
        std::optional<Timing> worst;
        for (const auto& [backend, name] : gpu::backend_names) {
            const auto lists_it = [wanted = backend](const model::Gpu& gpu) {
                return std::ranges::count(gpu.backends, wanted) > 0;
            };
            if (system.gpus.empty() ? worst.has_value() : std::ranges::none_of(system.gpus, lists_it)) continue;
            Timing timing = analyse_with(system, plan, traffic, backend, on_fallbacks);
            worst ? keep_worse(*worst, std::move(timing)) : void(worst = std::move(timing));
        }
        return std::move(*worst);
    };
    Timing timing = with_each_backend(false);
    for (Bound& bound : timing.bounds) {
        const auto is_same = [&](const auto& entry) { return entry.second == bound.time; };
        if (std::ranges::all_of(bound.by_backend, is_same)) bound.backend.clear();
    }
    if (std::ranges::any_of(system.tasks, [](const model::Task& task) { return task.fallback_budget > 0ns; })) {
        const Timing degraded = with_each_backend(true);
        for (std::size_t i = 0; i < timing.bounds.size(); ++i) timing.bounds[i].on_fallbacks = degraded.bounds[i].time;
        keep_worse_for_others(timing, degraded);
    }
    for (std::size_t i = 0; i < system.chains.size(); ++i) {
        const auto& lead = system.chains[i].lead;
        Bound& bound = timing.bounds[timing.bounds.size() - system.chains.size() + i];
        if (lead && lead->more_on_fallbacks > 0ns && bound.time)
            bound.on_fallbacks = plus(bound.on_fallbacks.value_or(*bound.time), lead->more_on_fallbacks);
    }
    return timing;
}

}  // namespace executor::analysis
