#include "tools/analysis/queue_order.hpp"

#include <algorithm>

namespace executor::analysis {
namespace {

// These keep a large bus quick.
constexpr std::size_t most_in_order = 256;
constexpr std::size_t most_counts = 1'000'000;

}  // namespace

QueueOrder::QueueOrder(const Contention& bus)
    : bus_{bus}, can_run_dry_{std::ranges::any_of(bus.ours, &Flow::can_wait_for_room)} {
    if (bus.ours.empty() || bus.ours.size() > most_in_order) return;
    Pile all;
    Pile untimed;
    Timetable timetable;
    Frames unrated;
    for (const Flow* flow : bus.ours) {
        all.add(*flow, {});
        bus.has_offset(*flow) ? timetable.add(*flow) : untimed.add(*flow, {});
        if (!flow->arrivals.is_known())
            unrated = unrated + Frames{bus.wire.queue.depth, bus.wire.queue.depth * flow->time};
    }
    const Pile& others = bus.others_above(bus.ours.back()->last_key).queued;
    const Demand errors = bus.errors_for(**std::ranges::max_element(bus.ours, {}, &Flow::time));
    const double refills = can_run_dry_ ? bus.share_of_refills(all.per_second(), 0) : 0;
    if (all.share() + refills + others.share() + errors.share() >= 1) return;
    busy_ = settle(bus.blocking_of(0) + unrated.time, [&](Duration window) {
        window += bus.bit;
        const Duration ours = plus(untimed.within(window).time, timetable.within(window, false));
        return plus(plus(ours, lost_in_refills((all.within(window) + unrated).count, window, 0)),
                    plus(others.within(window).time, errors.within(window)));
    });
}

Duration QueueOrder::lost_in_refills(std::int64_t frames, Duration window, std::uint32_t key) const {
    return bus_.lost_in_refills(can_run_dry_ ? (frames - 1) / bus_.wire.queue.room : 0, window, key);
}

QueueOrder::Count QueueOrder::count(const Case& of, std::size_t index, Duration begins) const {
    const Flow& other = *bus_.ours[index];
    const Flow& own = of.own;
    if (!other.arrivals.is_known()) return {bus_.wire.queue.depth};
    const bool is_above = &other != &own && (other.first_key <= own.last_key || other.channel != own.channel);
    // While it waits for room, the more urgent ones pass it.
    const Duration until = is_above && own.can_wait_for_room ? std::max(begins, of.queued) : of.queued;
    if (!bus_.has_offset(other))
        return {other.arrivals.within(until + tick), other.arrivals.distance(other.arrivals.within(of.queued + tick))};

    // These times count from the earliest at which a frame can have fallen due that is queued after the start.
    const auto& [period, late, one] = cycle_of(other);
    const auto due_by = [period = period](Duration time, Duration first) {
        return time < first ? 0 : (time - first) / period + 1;
    };
    const auto [step, lead] = *of.phases[index];
    if (!bus_.has_offset(own))
        return {due_by(until + late, lead), lead + due_by(of.queued + late, lead) * period - late};
    // Of two that are due, the channel hands over the more urgent first.
    const Duration first = (lead + of.queued) % step;
    return {due_by(is_above ? until + late : until, first), of.queued + step - first};
}

Duration QueueOrder::begin_of(Case& of) const {
    Duration next = unbounded;
    const Demand errors = bus_.errors_for(of.own);
    const Duration begins = settle({}, [&](Duration window) {
        std::int64_t frames = 0;
        Duration work = -of.own.time;
        // Behind a lower frame of ours, it waits for every frame that beats that one.
        std::uint32_t level = 0;
        of.counts += bus_.ours.size();
        for (std::size_t i = 0; i < bus_.ours.size(); ++i) {
            const Flow* other = bus_.ours[i];
            const Count ahead = count(of, i, window);
            frames += ahead.frames;
            work = plus(work, times(ahead.frames, other->time));
            next = std::min(next, ahead.next);
            if (ahead.frames > 0) level = other->last_key;
        }
        const Duration gaps = lost_in_refills(frames, window, level);
        return plus(
            plus(plus(work, gaps), bus_.blocking_of(level)),
            plus(bus_.others_above(level).queued.within(window + bus_.bit).time, errors.within(window + bus_.bit)));
    });
    of.queued = next;
    return begins;
}

Duration QueueOrder::response_of(const Flow& own, Duration limit) const {
    if (busy_ >= unbounded) return unbounded;
    // Unless it has an offset itself, each of those that have can be the first to have fallen due.
    std::vector<const Flow*> origins;
    for (const Flow* other : bus_.ours) {
        if (bus_.has_offset(*other) && !bus_.has_offset(own)) origins.push_back(other);
    }
    if (origins.empty()) origins.push_back(&own);
    Duration worst = own.time;
    Case of{own};
    for (const Flow* origin : origins) {
        of.phases.clear();
        for (const Flow* other : bus_.ours)
            of.phases.push_back(bus_.has_offset(*other) ? std::optional{Phase{*origin, *other}} : std::nullopt);
        for (of.queued = {}; of.queued + worst < busy_;) {
            const Duration queued = of.queued;
            worst = std::max(worst, plus(begin_of(of), own.time) - queued);
            if (worst >= limit || of.counts * bus_.ours.size() > most_counts) return busy_;
        }
    }
    return std::min(worst, busy_);
}

}  // namespace executor::analysis
