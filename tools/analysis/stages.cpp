#include "tools/analysis/stages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <executor/gpu/detail/mailbox.hpp>

#include "src/support/text.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using gpu::GpuBackend;
using gpu::detail::Dispatch;
using gpu::detail::gate_timeout;
using runtime::detail::polling_pause;
using Stage = Dataflow::Stage;

bool is_polled(const Stage& stage) { return stage.planned.backend == GpuBackend::CUDA; }

/// The time of the GPU's thread while it waits that long.
Duration polling_cost(const Stage& stage, Duration length, const model::Target& target) {
    const Duration spinning = stage.planned.gpu_thread_spins ? stage.planned.budget : 0ns;
    const auto pause = [&](Duration waited) {
        return is_polled(stage) ? polling_pause(waited) : runtime::detail::checking_pause;
    };
    std::int64_t polls = 0;
    Duration waited = spinning;
    for (; waited < length && pause(waited) < pause(length); waited += pause(waited)) ++polls;
    polls += 1 + std::max(length - waited, 0ns) / pause(length);
    return plus(spinning, times(polls, target.task));
}

/// From the ring until the GPU's thread can see the result.
Steps on_device(const Dataflow& flow, std::size_t task) {
    const Stage& stage = *flow.stages[task];
    const std::string& name = flow.system.tasks[task].name;
    Steps steps;
    if (!stage.is_armed && !stage.is_on_fallback) steps.push_back(step_of(flow, stage.launching));
    if (stage.playing) {
        steps.push_back(step_of(flow, *stage.playing));
        if (flow.threads[flow.activities[*stage.playing].thread].priority == 0) {
            steps.back().gap = {
                fmt::format("gpu '{}' has priority 1, so the host backend below it has no realtime scheduling",
                            flow.system.gpus[flow.system.tasks[task].runs_on.index].name),
                "raise it"};
        }
    } else {
        const std::string wait = stage.can_time_out
                                     ? "an empty pass after its gate has timed out, and other work on the device"
                                     : "other work on the device";
        steps.push_back({name,
                         stage.planned.budget,
                         std::max(stage.device_response, stage.planned.budget),
                         {},
                         wait,
                         flow.activities[stage.spinning].guess});
    }
    // The starter tells the GPU's thread only when it has given up spinning.
    if (const Step spin = step_of(flow, stage.spinning); stage.planned.starter_spins && spin.time > total_of(steps))
        steps.push_back(wait_for("the end of the spinning for " + name,
                                 spin.time >= unbounded ? unbounded : spin.time - total_of(steps)));
    if (is_polled(stage))
        steps.push_back(wait_for("the next poll for " + name,
                                 polling_pause(plus(total_of(steps), flow.activities[task].response))));
    return steps;
}

/// Once there is room for the sample, and if it is not given up.
Steps in_flight(const Dataflow& flow, std::size_t task) {
    const Stage& stage = *flow.stages[task];
    Steps steps{step_of(flow, task)};
    if (stage.is_awaited) {
        steps.push_back(step_of(flow, stage.spinning));
        if (steps[0].gap.message.empty()) steps[0].gap = step_of(flow, stage.launching).gap;
        return steps;
    }
    std::ranges::move(on_device(flow, task), std::back_inserter(steps));
    if (flow.activities[stage.noticing].is_used) steps.push_back(step_of(flow, stage.noticing));
    steps.push_back(step_of(flow, stage.publishing));
    return steps;
}

/// Beyond those in flight, a sample waits for the whole way of one before it. With `most_kept` there, the oldest goes.
Duration queueing(const Arrivals& samples, Duration way, std::int64_t in_flight, std::int64_t most_kept) {
    const Duration behind_all = times((most_kept - 1) / in_flight, way);
    Duration longest{};
    for (std::int64_t ahead = in_flight; ahead < 1000 && longest < behind_all; ahead += in_flight) {
        const Duration room = times(ahead / in_flight, way);
        if (room <= samples.distance(ahead)) return longest;
        longest = std::max(longest, room - samples.distance(ahead));
    }
    return behind_all;
}

/// The time from which its GPU is given up.
Duration patience_of(const model::Task& task) { return task.deadline - task.fallback_budget; }

/// Returns whether anything has changed.
bool judge_way(Dataflow& flow, std::size_t task, const Dataflow::Samples& samples) {
    const model::Task& config = flow.system.tasks[task];
    Stage& stage = *flow.stages[task];
    const auto state = [&] {
        return std::tuple{stage.can_time_out, stage.is_armed, stage.is_awaited, stage.queued,
                          stage.standing_in && flow.activities[*stage.standing_in].is_used};
    };
    const auto before = state();
    const Steps way = in_flight(flow, task);
    const Duration once = total_of(way);
    stage.queued = std::max(stage.queued,
                            queueing(samples.events.arrivals, once, stage.in_flight, flow.activities[task].most_kept));
    const Arrivals started = samples.events.arrivals.delayed(stage.queued);
    if (stage.is_gated && config.dispatch != Dispatch::resident) {
        const bool can_be_idle = !started.is_known() || samples.pause.sparse ||
                                 plus(plus(samples.pause.time, stage.queued), way[0].time) >= gate_timeout;
        stage.can_time_out = stage.can_time_out || can_be_idle;
        // There is one gate more than samples in flight. Each is replaced after its sample, and the starter's round.
        const Duration round = flow.threads[flow.activities[task].thread].busy;
        const Duration renewal =
            plus(plus(stage.is_awaited ? 0ns : once, round), flow.activities[stage.launching].response);
        stage.is_armed = stage.is_armed && renewal < unbounded &&
                         started.within(renewal) <= stage.in_flight + (stage.can_time_out ? 0 : 1);
    }
    stage.is_awaited = stage.is_awaited && stage.is_armed && stage.device_response <= stage.planned.budget;
    if (stage.standing_in && plus(stage.queued, total_of(share_waiting(way, flow))) > patience_of(config))
        flow.activities[*stage.standing_in].is_used = true;
    return state() != before;
}

/// A stream's priority preempts nothing, so whatever shares a stage's SMs may come first.
std::vector<const Stage*> rivals_of(const Dataflow& flow, std::size_t task) {
    const auto is_alone = [&](std::size_t index) {
        const model::Task& config = flow.system.tasks[index];
        return is_polled(*flow.stages[index]) && (config.reserve_sms > 0 || config.dispatch == Dispatch::resident);
    };
    const auto device_of = [&](std::size_t index) {
        return std::pair{flow.stages[index]->planned.backend,
                         flow.system.gpus[flow.system.tasks[index].runs_on.index].device};
    };
    std::vector<const Stage*> others;
    for (std::size_t other = 0; other < flow.stages.size() && !is_alone(task); ++other) {
        if (other != task && flow.stages[other] && !is_alone(other) && device_of(other) == device_of(task))
            others.push_back(&*flow.stages[other]);
    }
    return others;
}

Duration response_on_device(const Dataflow& flow, std::size_t task) {
    const Stage& stage = *flow.stages[task];
    const std::vector<const Stage*> others = rivals_of(flow, task);
    const auto work = [&](bool is_carried) {
        return [&others, is_carried](Duration window) {
            Duration sum{};
            for (const Stage* other : others) {
                const Duration late = is_carried ? std::max(other->device_response - other->planned.budget, 0ns) : 0ns;
                sum = plus(sum, Demand{&other->on_device, other->planned.budget, late}.within(window));
            }
            return sum;
        };
    };
    Service service{work(false)};
    for (const Stage* other : others) service.share += Demand{&other->on_device, other->planned.budget}.share();
    const Duration in_period = worst_response({&stage.on_device, stage.planned.budget}, service);
    if (in_period >= unbounded) return unbounded;
    return std::min(in_period,
                    settle((stage.in_flight + (stage.can_time_out ? 1 : 0)) * stage.planned.budget, work(true)));
}

}  // namespace

bool propagate_through_stage(Dataflow& flow, std::size_t task) {
    const Dataflow::Samples samples = flow.releases_of(task);
    const bool has_changed = judge_way(flow, task, samples);
    Stage& stage = *flow.stages[task];
    const auto at = [&](std::size_t activity) -> Activity& { return flow.activities[activity]; };
    Activity& starting = at(task);
    if (stage.queued > 0ns) starting.released_at.reset();
    starting.releases = samples.events.after(stage.queued);
    const Events rung = starting.releases.after(starting.response);
    at(stage.spinning).releases = at(stage.polling).releases = rung;

    const Events launched = rung.after(stage.is_armed || stage.is_on_fallback ? 0ns : at(stage.launching).response);
    stage.on_device = launched.arrivals;
    if (stage.can_time_out && !stage.playing) stage.on_device.add(Arrivals::every(gate_timeout));
    if (stage.playing) at(*stage.playing).releases = launched;

    const Duration waiting = stage.is_awaited ? at(stage.spinning).response : total_of(on_device(flow, task));
    at(stage.polling).is_used = !stage.is_awaited && !stage.is_on_fallback;
    at(stage.polling).response = waiting;
    at(stage.polling).cost = waiting < unbounded ? polling_cost(stage, waiting, flow.target) : 0ns;
    // A fallback wakes the starter itself.
    Activity& noticing = at(stage.noticing);
    noticing.is_used = at(stage.polling).is_used && noticing.thread != starting.thread;
    noticing.releases = rung.after(waiting);
    at(stage.publishing).is_used = !stage.is_awaited;
    at(stage.publishing).releases = noticing.releases.after(noticing.response);

    Events& launches = at(stage.launching).releases = rung;
    if (stage.is_gated)
        launches = at(stage.publishing)
                       .releases.after(plus(at(stage.publishing).response, flow.threads[starting.thread].busy));
    if (stage.can_time_out) {
        launches.arrivals.add(Arrivals::every(gate_timeout));
        launches.spacing = 0ns;
    }
    if (stage.is_gated && flow.system.tasks[task].dispatch == Dispatch::resident)
        launches = {Arrivals::every(gate_timeout)};
    if (stage.standing_in) at(*stage.standing_in).releases = samples.events.after(flow.system.tasks[task].deadline);
    return has_changed;
}

bool analyse_devices(Dataflow& flow) {
    bool has_grown = false;
    for (std::size_t task = 0; task < flow.stages.size(); ++task) {
        if (!flow.stages[task]) continue;
        Stage& stage = *flow.stages[task];
        const Duration response =
            stage.playing ? plus(flow.activities[*stage.playing].response, 1ns) : response_on_device(flow, task);
        has_grown = has_grown || response > stage.device_response;
        stage.device_response = std::max(stage.device_response, response);
    }
    return has_grown;
}

Steps steps_of_stage(const Dataflow& flow, std::size_t task) {
    const model::Task& config = flow.system.tasks[task];
    const Stage& stage = *flow.stages[task];
    Steps steps = in_flight(flow, task);
    if (stage.queued > 0ns) steps.insert(steps.begin(), wait_for("earlier samples of " + config.name, stage.queued));
    const auto has_gap = [](const Step& step) { return !step.gap.message.empty(); };
    if (!stage.standing_in || !flow.activities[*stage.standing_in].is_used || total_of(steps) >= unbounded ||
        std::ranges::any_of(steps, has_gap))
        return steps;
    return {
        wait_for(fmt::format("the GPU, which is given up since it can take {}",
                             format_duration(total_of(share_waiting(steps, flow)))),
                 patience_of(config)),
        wait_for("waking the starter of " + config.name, std::max(flow.activities[task].response, flow.target.wake_up)),
        step_of(flow, *stage.standing_in), step_of(flow, stage.publishing)};
}

const Thread* starver_of(const Dataflow& flow, std::size_t task) {
    if (!flow.stages[task] || !flow.stages[task]->planned.starter_spins || flow.stages[task]->is_armed) return nullptr;
    const Stage& stage = *flow.stages[task];
    const Thread& starter = flow.threads[flow.activities[task].thread];
    const Activity& arming = flow.activities[stage.launching];
    const Thread& server = flow.threads[arming.thread];
    // The GPU's own second thread has its core, whatever that is, so there would be no remedy.
    const bool is_in_the_way =
        !starter.is_gpus && starter.cpu >= 0 && starter.cpu == server.cpu && starter.priority >= server.priority;
    return is_in_the_way &&
                   Demand{&flow.activities[task].releases.arrivals}.jobs_within(arming.response) > stage.in_flight + 1
               ? &starter
               : nullptr;
}

double device_share(const Dataflow& flow, std::size_t task) {
    return flow.stages[task] && !flow.stages[task]->playing
               ? Demand{&flow.stages[task]->on_device, flow.stages[task]->planned.budget}.share()
               : 0;
}

}  // namespace executor::analysis
