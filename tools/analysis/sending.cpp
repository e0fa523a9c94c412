#include "tools/analysis/sending.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

template <class AnyDataflow>
auto& state_of(AnyDataflow& flow, const Sender& sender) {
    using State = std::conditional_t<std::is_const_v<AnyDataflow>, const Dataflow::Sender, Dataflow::Sender>;
    if (sender.route != nullptr)
        return static_cast<State&>(flow.routes[static_cast<std::size_t>(sender.route - flow.system.routes.data())]);
    if (sender.endpoint != nullptr)
        return flow.endpoints[static_cast<std::size_t>(sender.endpoint - flow.system.endpoints.data())];
    const auto index = sender.output - flow.system.channels[sender.channel].outputs.data();
    return flow.channels[sender.channel].outputs[static_cast<std::size_t>(index)];
}

std::size_t reading_for(const Dataflow& flow, const model::Route& route) {
    return flow.routes[static_cast<std::size_t>(&route - flow.system.routes.data())].reading;
}

/// From falling due to being handed to the kernel.
Duration handover_of(const Dataflow& flow, const Sender& sender, const Flow& frames) {
    return plus(flow.activities[state_of(flow, sender).sending].response,
                frames.can_wait_for_room ? frames.wait() : 0ns);
}

Arrivals forwarded(Dataflow& flow, const Sender& sender) {
    const model::Route& route = *sender.route;
    const Activity& reading = flow.activities[reading_for(flow, route)];
    Activity& sending = flow.activities[state_of(flow, sender).sending];
    Events passed = reading.releases;
    const Arrivals limit{{{route.min_gap, (route.burst - 1) * route.min_gap}}};
    if (route.min_gap > 0ns && (!passed.arrivals.is_known() || limit.per_second() < passed.arrivals.per_second()))
        passed.arrivals = limit;
    sending.releases = passed.after(reading.response);
    return sending.releases.arrivals.delayed(sending.response);
}

/// A gap begins when the frame before is handed over, so in a burst the waits add up. None outlasts the gap.
Duration wait_for_gap(const Arrivals& due, Duration gap, Duration handover) {
    constexpr std::int64_t longest_burst = 16;
    Duration longest{};
    for (std::int64_t before = 1; before <= longest_burst && due.is_known() && longest < gap; ++before) {
        const Duration wait = times(before, plus(gap, handover)) - due.distance(before);
        if (wait <= 0ns) return longest;
        longest = std::max(longest, wait);
    }
    return gap;
}

Events in_bursts(const Events& writes, std::uint32_t frames) {
    if (frames <= 1) return writes;
    Arrivals bursts{writes.arrivals.without_gap()};
    for (Arrivals::Stream& stream : bursts.streams) stream.count *= frames;
    return {bursts, writes.latest};
}

/// What a message that is sent on write also sends when there is none.
Arrivals fillers_of(const Dataflow& flow, const model::Output& output, Duration sending) {
    const Dataflow::Samples& writes = flow.samples[output.edge];
    // In some mode, whatever feeds it may rest.
    const bool is_steady = writes.events.arrivals.is_known() && !writes.pause.sparse && flow.system.modes.empty();
    Arrivals fillers;
    for (const Duration silence : {output.period, output.substitute ? output.max_age : 0ns}) {
        if (silence == 0ns || (is_steady && silence > plus(writes.pause.time, sending))) continue;
        fillers.add(Arrivals::every(silence));
    }
    return fillers;
}

/// What no write causes goes to `repeats`.
Arrivals transmitted(Dataflow& flow, const Sender& sender, Flow& frames, Arrivals& repeats) {
    const model::Output& output = *sender.output;
    Dataflow::Sender& state = state_of(flow, sender);
    Activity& sending = flow.activities[state.sending];
    const Dataflow::Samples& writes = flow.samples[output.edge];
    const bool follows_writes = state.sending != flow.channels[sender.channel].repeating;
    const std::uint32_t burst = flow.system.edges[output.edge].burst;
    const Events written = in_bursts(writes.events, burst);
    Arrivals due = follows_writes ? written.arrivals : Arrivals::every(output.on_request ? 1h : output.period);
    const Arrivals unprompted = follows_writes ? fillers_of(flow, output, sending.response) : due;
    Duration repeat_response = flow.activities[flow.channels[sender.channel].repeating].response;
    const bool has_rate = due.is_known();
    if (follows_writes && has_rate && unprompted.is_known()) due.add(unprompted);
    if (!follows_writes || !unprompted.is_known()) repeat_response = 0ns;

    const Duration handover = plus(repeat_response, handover_of(flow, sender, frames));
    const Duration held = state.held = std::max(state.held, wait_for_gap(due, output.min_gap, handover));
    repeats.add(unprompted.delayed(held));
    if (follows_writes) {
        sending.releases = written.after(held);
        if (burst == 0) sending.most_pending = 1;
        sending.released_at.reset();
        const bool sends_at_once = flow.channels[sender.channel].helping.empty() && held == 0ns && burst == 0 &&
                                   flow.activities[*writes.making].thread == sending.thread;
        if (sends_at_once) sending.released_at = sending.position;
    }
    const bool keeps_offset = !output.on_write && held == 0ns && flow.threads[sender.channel].cpu >= 0;
    frames.offset = keeps_offset ? output.offset : std::nullopt;
    if (!has_rate) return Arrivals::every(output.min_gap);
    Arrivals queued = due.delayed(plus(held, std::max(sending.response, repeat_response)));
    if (held > 0ns) {
        queued.gap = output.min_gap;
        queued.gap_jitter = 0ns;
    }
    return queued;
}

/// While another thread has the turn, the channel's frames wait for it.
Duration turn_of_helpers(const Dataflow& flow, std::size_t channel, const Arrivals& frames) {
    Duration longest{};
    for (const std::size_t helping : flow.channels[channel].helping) {
        const Thread& thread = flow.threads[flow.activities[helping].thread];
        const Duration pause = thread.is_throttled ? flow.target.realtime_period - flow.target.realtime_runtime : 0ns;
        const Duration sending = Demand{&frames, flow.target.frame}.within(flow.target.wake_up);
        longest = std::max(longest, plus(sending, flow.activities[flow.watching].cost + pause));
    }
    return longest;
}

std::vector<Jobs> holdups_of(const Dataflow& flow, std::size_t channel) {
    std::vector<Jobs> holdups;
    for (const std::size_t activity : flow.in_the_way_of(channel)) {
        const Demand demand = flow.carried_demand(activity);
        holdups.push_back({demand.arrivals->delayed(demand.jitter), demand.cost});
    }
    return holdups;
}

/// Of the channel's frames in the kernel and the controller, even with its `tx_depth` lifted.
unsigned most_below(const Dataflow& flow, std::size_t channel) {
    const std::optional<unsigned>& tx_depth = flow.system.channels[channel].tx_depth;
    return tx_depth ? std::max(*tx_depth, flow.target.can_queue) + flow.target.adapter_queue : flow.target.can_queue;
}

/// Adds one channel's part to the queue below the channels of its bus.
void add_queue(const Dataflow& flow, std::size_t channel, Duration longest_wait, Queue& queue) {
    const model::Target& target = flow.target;
    const Dataflow::Channel& own = flow.channels[channel];
    const std::optional<unsigned>& tx_depth = flow.system.channels[channel].tx_depth;
    const Duration sending = flow.activities[own.repeating].response;
    const Thread& thread = flow.threads[channel];
    const Duration waking = target.wake_up + flow.activities[own.repeating].blocking;
    const auto add = [&](unsigned room, unsigned depth, Duration until_due, Duration noticing) {
        const bool is_first = queue.depth == 0;
        const bool has_only_work = !thread.may_rest && !thread.is_throttled;
        queue = {queue.depth + depth,
                 is_first ? room : std::min(queue.room, room),
                 std::max(queue.refill, plus(until_due, noticing)),
                 queue.is_confirmed || tx_depth,
                 plus(until_due, waking),
                 is_first && has_only_work ? std::optional{holdups_of(flow, channel)} : std::nullopt};
    };
    if (!tx_depth) return add(target.can_queue, target.can_queue, can::detail::retry_pause(longest_wait), sending);

    const Activity& confirming = flow.activities[own.confirming];
    std::int64_t unread = 0;
    for (const Activity& other : flow.activities) {
        if (other.thread == channel && other.kind == Activity::Kind::reading && other.is_used &&
            other.releases.arrivals.is_known())
            unread += Demand{&other.releases.arrivals}.jobs_within(confirming.response);
    }
    const bool can_be_lifted =
        unread >= static_cast<std::int64_t>(can::detail::read_batch) && confirming.response > 1ms;
    // It stays awake between the two.
    Duration noticing = plus(confirming.response, sending - std::min(sending, target.wake_up));
    if (thread.cpu >= 0 && !thread.may_rest)
        noticing = std::min(noticing, plus(thread.busy, flow.activities[own.repeating].blocking));
    add(*tx_depth, can_be_lifted ? most_below(flow, channel) : *tx_depth + target.adapter_queue, target.confirmation,
        noticing);
}

/// All that one channel sends.
struct Sent {
    Arrivals repeated;
    Arrivals queued;
    Arrivals sent;
    Duration longest_wait{};
    Duration shortest = unbounded;
};

void release_channel(Dataflow& flow, std::size_t channel, const Sent& frames) {
    const Dataflow::Channel& own = flow.channels[channel];
    // However many are due, frames are handed over and confirmed no faster than they leave.
    const auto paced = [&, gap = without_stuffing(frames.shortest)](Arrivals arrivals) {
        arrivals.gap = gap;
        arrivals.gap_jitter = (most_below(flow, channel) + 1) * gap;
        return arrivals;
    };
    flow.activities[own.repeating].releases = {paced(frames.repeated)};
    flow.activities[own.confirming].releases = {paced(frames.sent).delayed(flow.target.confirmation)};
    for (const std::size_t helping : own.helping) flow.activities[helping].releases = {paced(frames.queued)};
    const Duration turn = turn_of_helpers(flow, channel, paced(frames.queued));
    for (Activity& activity : flow.activities) {
        if (activity.thread == channel && activity.kind == Activity::Kind::sending) activity.blocking = turn;
    }
}

}  // namespace

bool propagate_to_buses(Dataflow& flow, Traffic& traffic) {
    bool has_changed = false;
    for (Bus& bus : traffic.buses()) {
        std::map<std::size_t, Sent> by_channel;
        for (std::size_t i = 0; i < bus.flows.size(); ++i) {
            Flow& frames = bus.flows[i];
            const Sender& sender = bus.senders[i];
            if (!frames.is_ours) continue;
            Sent& all = by_channel[sender.channel];
            const Duration held = state_of(flow, sender).held;
            Arrivals queued = frames.arrivals;  // an endpoint's gap counts from the handing over
            if (sender.route != nullptr) queued = forwarded(flow, sender);
            if (sender.output != nullptr) queued = transmitted(flow, sender, frames, all.repeated);
            has_changed = has_changed || held != state_of(flow, sender).held;
            if (std::exchange(frames.arrivals, queued) != queued) bus.is_analysed = false;
            all.shortest = std::min(all.shortest, frames.least_time);
            all.queued.add(queued);
            all.sent.add(Traffic::on_arrival(frames));
            all.longest_wait = std::max(all.longest_wait, std::min(frames.response, frames.without_holdups));
        }
        Queue queue{0};
        for (const auto& [channel, frames] : by_channel) {
            release_channel(flow, channel, frames);
            add_queue(flow, channel, frames.longest_wait, queue);
        }
        if (queue.depth > 0 && std::exchange(bus.wire.queue, queue) != queue) bus.is_analysed = false;
    }
    return has_changed;
}

Steps steps_of_frame(const Dataflow& flow, const Bus& bus, std::size_t index) {
    const Sender& sender = bus.senders[index];
    const Flow& frames = bus.flows[index];
    Steps steps;
    if (sender.route != nullptr) steps.push_back(step_of(flow, reading_for(flow, *sender.route)));
    steps.push_back(step_of(flow, state_of(flow, sender).sending));
    Step& wire = steps.emplace_back(Step{sender.name + " on the bus",
                                         frames.time,
                                         std::max(frames.response, frames.time),
                                         {},
                                         "frames before " + sender.name});
    if (frames.without_holdups < frames.response) wire.held_up = {sender.channel, frames.without_holdups};
    if (!frames.arrivals.is_known())
        wire.gap = {"its rate is not known", "give it a 'min_gap', or give what causes it a 'period'"};
    if (sender.output != nullptr && (sender.output->on_request || sender.message->is_long()))
        wire.gap = {"J1939's node sends it, from an ordinary thread",
                    "put what is urgent in a cyclic message of 8 bytes"};
    if (bus.wire.bitrate == 0) wire.gap = {fmt::format("'{}' has no 'bitrate'", bus.name), "declare it"};
    if (bus.unrated_sender) {
        wire.guess = {fmt::format("the rate of '{}' is not known", bus.senders[*bus.unrated_sender].name),
                      "give it a 'min_gap', or give what causes it a 'period'"};
    }
    return steps;
}

Steps wait_for_frame(const Dataflow& flow, const Sender& sender) {
    Steps steps;
    if (!sender.output->on_write) steps.push_back(wait_for("the period of " + sender.name, sender.output->period));
    if (const Duration held = state_of(flow, sender).held; held > 0ns)
        steps.push_back(wait_for("the min_gap of " + sender.name, held));
    return steps;
}

bool can_be_superseded(const Dataflow& flow, const Bus& bus, std::size_t index) {
    const Sender& sender = bus.senders[index];
    const Flow& frames = bus.flows[index];
    if (flow.activities[state_of(flow, sender).sending].released_at && !frames.can_wait_for_room) return false;
    const Duration waiting = plus(total_of(wait_for_frame(flow, sender)), handover_of(flow, sender, frames));
    const Duration max_age = sender.output->max_age;
    const model::Edge& edge = flow.system.edges[sender.output->edge];
    const auto writes_kept = static_cast<std::int64_t>(edge.burst > 0 ? edge.depth : 1);
    const Duration patience = sender.output->on_write
                                  ? flow.samples[sender.output->edge].events.arrivals.distance(writes_kept)
                                  : 2 * sender.output->period;
    return patience <= waiting || (max_age > 0ns && max_age <= waiting);
}

}  // namespace executor::analysis
