#include "tools/analysis/queue_order.hpp"

#include <algorithm>

namespace executor::analysis {
namespace {

// These keep a large bus quick.
constexpr std::size_t most_in_order = 256;
constexpr std::size_t most_counts_for_a_flow = 40'000;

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

QueueOrder::Count QueueOrder::count(const Case& of, const Flow& other, Duration begins) const {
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
    if (!bus_.has_offset(own)) {
        const Duration first = Phase{*of.first_due, other}.lead;
        return {due_by(until + late, first), first + due_by(of.queued + late, first) * period - late};
    }
    // Of two that are due, the channel hands over the more urgent first.
    const auto [step, lead] = Phase{own, other};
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
        for (const Flow* other : bus_.ours) {
            const Count ahead = count(of, *other, window);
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
    std::vector<const Flow*> first_ones;
    for (const Flow* other : bus_.ours) {
        if (bus_.has_offset(*other) && !bus_.has_offset(own)) first_ones.push_back(other);
    }
    if (first_ones.empty()) first_ones.push_back(nullptr);
    Duration worst = own.time;
    std::size_t counts = 0;
    for (const Flow* first_due : first_ones) {
        for (Case of{own, first_due, {}}; of.queued + worst < busy_;) {
            const Duration queued = of.queued;
            worst = std::max(worst, plus(begin_of(of), own.time) - queued);
            counts += bus_.ours.size();
            if (worst >= limit || counts > most_counts_for_a_flow) return busy_;
        }
    }
    return std::min(worst, busy_);
}

}  // namespace executor::analysis
