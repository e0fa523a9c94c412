#include "tools/analysis/propagation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/analysis/sending.hpp"
#include "tools/analysis/stages.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

/// How many frames of one message lie between the ends of two scans, at least. Without a counter, a scan of pages ends
/// only when it has them all, when a message has repeated as many, or when its time is up.
std::int64_t frames_per_scan(const model::Edge& edge, const model::Input& input, const Arrivals& frames) {
    const std::int64_t pages = std::ssize(edge.pages);
    if (pages < 2 || frames.streams.size() != 1 || frames.streams[0].count != 1) return 1;
    const bool can_end_early =
        input.counter != nullptr || (input.within > 0ns && input.within < pages * frames.streams[0].period);
    return can_end_early && !input.drop_incomplete ? 1 : pages;
}

/// A scan is complete once in its messages' longest cycle, whenever the last of them comes. One that comes more often
/// ends it early, with an invalid sample.
void receive(Dataflow& flow, const Traffic& traffic, const model::Input& input, Arrivals& other_frames) {
    const model::Edge& edge = flow.system.edges[input.edge];
    Dataflow::Samples& samples = flow.samples[input.edge];
    std::vector<Arrivals> messages;
    for (const can::dbc::Message* message : edge.messages)
        messages.push_back(Traffic::on_arrival(traffic.flow_of(edge.channel, *message)));
    std::ranges::sort(messages, std::greater{}, &Arrivals::per_second);
    const std::int64_t round = frames_per_scan(edge, input, messages[0]);
    for (const Arrivals& frames : std::span{messages}.subspan(samples.making && round == 1 ? 1 : 0))
        other_frames.add(frames);
    if (!samples.making) return;

    Arrivals ends = messages[0];
    Duration pause{};
    for (const Arrivals& frames : messages) {
        pause = std::max(pause, frames.longest_pause());
        for (const Arrivals::Stream& stream : frames.streams)
            ends.streams[0].jitter = std::max(ends.streams[0].jitter, stream.jitter);
    }
    if (edge.is_long()) ends = ends.delayed(ends.longest_period());
    if (round > 1) {
        // Its first frame may follow the scan before at once.
        ends.streams[0].jitter += ends.streams[0].period;
        ends.streams[0].period *= round;
    }
    Activity& reading = flow.activities[*samples.making];
    reading.releases = Events::from(ends);
    samples.events = reading.releases.after(reading.response);
    samples.pause = {plus(times(std::max<std::int64_t>(std::ssize(edge.pages), 1), pause), reading.response)};
    // The period of the one is only the shortest, and the other passes an ordinary thread.
    if (edge.is_raw() || edge.is_long()) samples.pause = {unbounded};
    for (const can::dbc::Message* message : edge.messages) {
        if (traffic.flow_of(edge.channel, *message).can_pause) samples.pause = {unbounded};
    }
}

void propagate_from_buses(Dataflow& flow, const Traffic& traffic) {
    for (std::size_t index = 0; index < flow.system.channels.size(); ++index) {
        Arrivals frames;
        for (const model::Input& input : flow.system.channels[index].inputs) receive(flow, traffic, input, frames);
        frames.gap = traffic.shortest_frame(index);
        Activity& reading = flow.activities[flow.channels[index].reading];
        reading.releases = {frames};
        reading.is_used = frames.is_known();
    }
    for (std::size_t i = 0; i < flow.routes.size(); ++i) {
        Arrivals frames = traffic.offered_to(flow.system.routes[i]);
        frames.gap = traffic.shortest_frame(flow.system.routes[i].from);
        flow.activities[flow.routes[i].reading].releases = Events::from(frames);
    }
}

void propagate_from_imports(Dataflow& flow) {
    for (const model::Import& import : flow.system.imports) {
        Dataflow::Samples& samples = flow.samples[import.edge];
        Activity& taking = flow.activities[*samples.making];
        const bool has_source = import.source && flow.samples[*import.source].events.arrivals.is_known();
        // However a peer over DDS sends, its samples are taken in no faster than this.
        const auto& subscription = flow.system.edges[import.edge].subscription;
        const Duration period = subscription ? subscription->min_gap : import.period;
        taking.releases =
            Events::from(has_source ? flow.samples[*import.source].events.arrivals : Arrivals::every(period));
        samples.events = taking.releases.after(taking.response);
        samples.pause = has_source ? flow.samples[*import.source].pause : Pause{import.period};
        if (subscription) samples.pause.time = std::max(samples.pause.time, subscription->longest_pause);
        const Duration on_the_way =
            !subscription ? 0ns : (import.period > 0ns ? subscription->network_delay : unbounded);
        samples.pause.time = plus(plus(samples.pause.time, on_the_way), taking.response);
    }
}

/// A scan's begins with its first frame. Any other follows from the sample before, and can be as late again.
void propagate_to_spins(Dataflow& flow) {
    for (const Dataflow::Samples& samples : flow.samples) {
        if (!samples.spinning) continue;
        Activity& spinning = flow.activities[*samples.spinning];
        const Arrivals& arrivals = samples.events.arrivals;
        spinning.releases = {arrivals.delayed(arrivals.longest_pause() - arrivals.longest_period() + spinning.cost)};
    }
}

/// Whether the invalid sample that ends its mode is more work for something that goes on.
bool is_missed_elsewhere(const Dataflow& flow, std::size_t index) {
    const model::ModeSet others = ~flow.system.tasks[index].modes & flow.system.all_modes();
    for (const std::size_t edge :
         others != 0 ? std::span{flow.plan.tasks[index].pass.outputs} : std::span<const std::size_t>{}) {
        const auto is_triggered = [&](const model::Task& task) {
            return (task.modes & others) != 0 && std::ranges::count(task.triggers(), edge) > 0;
        };
        const auto is_sent = [&](const model::Output& output) {
            return output.edge == edge && output.on_write && output.substitute && (output.modes & others) != 0;
        };
        const model::Edge& written = flow.system.edges[edge];
        if (written.kind == model::Edge::Kind::topic
                ? std::ranges::any_of(flow.system.tasks, is_triggered)
                : std::ranges::any_of(flow.system.channels[written.channel].outputs, is_sent))
            return true;
    }
    return false;
}

bool propagate_through(Dataflow& flow, std::size_t index) {
    const model::Task& task = flow.system.tasks[index];
    if (task.leader) return false;
    Activity& activity = flow.activities[index];
    const Dataflow::Samples releases = flow.releases_of(index);
    activity.releases = releases.events;
    const bool has_changed = flow.stages[index] && propagate_through_stage(flow, index);
    const Duration response = total_of(steps_of_task(flow, index));

    Events written = releases.events.after(response);
    // However late it is, as on the pool, no more results come at once than it can have waiting.
    const Duration backlog = times(activity.most_kept, releases.events.arrivals.longest_period());
    if (backlog < response) written.arrivals = releases.events.arrivals.delayed(backlog);
    if (is_missed_elsewhere(flow, index))
        written = {written.arrivals.delayed(written.arrivals.longest_period()), written.latest};
    Pause pause = releases.pause;
    pause.modes &= task.modes;
    pause.time = plus(pause.time, response);
    if (!task.on_gpu() && !task.always_writes) pause.unpromised.insert(index);
    if (task.always_writes == false) pause.sparse = index;
    for (const std::size_t edge : flow.plan.tasks[index].pass.outputs)
        flow.samples[edge] = {written, pause, flow.samples[edge].making};
    return has_changed;
}

/// Where a rate is not known, one job is counted.
void note_guesses(Dataflow& flow) {
    for (Activity& activity : flow.activities) {
        const Thread& thread = flow.threads[activity.thread];
        if (thread.cpu >= 0 || activity.response < unbounded || activity.most_kept > 0) continue;
        activity.guess = {fmt::format("'{}' is not pinned to a 'cpu', and can fall behind without limit", thread.name),
                          "give it one"};
    }
    for (const std::size_t index : plan::in_flow_order(flow.system)) {
        Activity& activity = flow.activities[index];
        if (!activity.guess.message.empty() || flow.system.tasks[index].leader) continue;
        for (const std::size_t edge : flow.system.tasks[index].triggers()) {
            const Activity& making = flow.activities[*flow.samples[edge].making];
            const Activity& source = making.causes.empty() ? making : flow.activities[making.causes[0]];
            if (source.kind == Activity::Kind::reading && !source.guess.message.empty()) activity.guess = source.guess;
            if (flow.samples[edge].events.arrivals.is_known()) continue;
            activity.guess = {
                fmt::format("the rate of '{}' is not known", flow.system.edges[edge].name),
                "give the message, scan or topic that it stems from a 'period', or its channel 'cycles_from'"};
        }
    }
}

}  // namespace

Steps steps_of_task(const Dataflow& flow, std::size_t task) {
    return flow.stages[task] ? steps_of_stage(flow, task) : Steps{step_of(flow, task)};
}

void find_responses(Dataflow& flow, Traffic& traffic) {
    constexpr int most_rounds = 60;
    const std::vector<std::size_t> order = plan::in_flow_order(flow.system);
    for (int round = 0; round <= 2 * most_rounds; ++round) {
        propagate_from_buses(flow, traffic);
        propagate_from_imports(flow);
        propagate_to_spins(flow);
        bool has_changed = round == 0;
        for (const std::size_t task : order) has_changed = propagate_through(flow, task) || has_changed;
        has_changed = propagate_to_buses(flow, traffic) || has_changed;

        const std::vector<Activity> before = round >= most_rounds ? flow.activities : std::vector<Activity>{};
        has_changed = traffic.analyse(round >= most_rounds) || has_changed;
        has_changed = analyse_devices(flow) || has_changed;
        if (!flow.analyse() && !has_changed) break;
        for (std::size_t i = 0; i < before.size(); ++i) {
            if (flow.activities[i].response != before[i].response) flow.activities[i].response = unbounded;
        }
    }
    note_guesses(flow);
}

}  // namespace executor::analysis
