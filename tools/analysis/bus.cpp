#include "tools/analysis/bus.hpp"

#include <algorithm>

#include "tools/analysis/queue_order.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

/// One round. Flows are taken by falling priority, so that what beats them only grows.
class BusAnalysis {
public:
    BusAnalysis(std::span<Flow> flows, const Wire& wire, bool gives_up) : bus_{flows, wire}, gives_up_{gives_up} {
        for (Flow& flow : flows) flow.response = std::max(flow.response, flow.time);
    }

    bool run() {
        analyse_ours();
        analyse_others();
        return has_grown_;
    }

private:
    void raise(Flow& flow, Duration response) {
        if (response <= flow.response) return;
        flow.response = gives_up_ ? unbounded : response;
        has_grown_ = true;
    }

    /// One that is not plain must be looked at for each flow of ours.
    [[nodiscard]] bool is_plain(const Flow& flow) const {
        return bus_.has_one_channel && flow.first_key == flow.last_key && flow.arrivals.is_known();
    }
    [[nodiscard]] Duration stay_of(const Flow& flow) const {
        return plus(flow.response, queue_.is_confirmed ? queue_.refill : 0ns);
    }
    [[nodiscard]] std::int64_t most_queued(const Flow& flow) const {
        return flow.arrivals.is_known() ? Demand{&flow.arrivals}.jobs_within(stay_of(flow)) : queue_.depth + 1;
    }

    /// Whether a frame of `other` can hold a place in the queue when one of `own` comes to it.
    [[nodiscard]] bool can_meet(const Flow& own, const Flow& other) const {
        if (&other == &own || !bus_.has_offset(own) || !bus_.has_offset(other)) return true;
        const auto [step, lead] = Phase{own, other};
        // Of two that are due, the channel hands over the more urgent first.
        const bool can_pass = other.last_key < own.last_key && lead <= cycle_of(own).jitter;
        return can_pass || step - lead < plus(cycle_of(other).jitter, stay_of(other));
    }

    void find_who_waits_for_room() {
        std::int64_t all = 0;
        for (const Flow* flow : bus_.ours) all += most_queued(*flow);
        if (all <= queue_.room) return;
        for (Flow* own : bus_.ours) {
            if (own->can_wait_for_room) continue;
            std::int64_t queued = all;
            for (const Flow* other : bus_.has_offset(*own) ? bus_.ours : std::span<Flow* const>{})
                queued -= can_meet(*own, *other) ? 0 : most_queued(*other);
            own->can_wait_for_room = queued > queue_.room;
            has_grown_ = has_grown_ || own->can_wait_for_room;
        }
    }

    void analyse_ours() {
        find_who_waits_for_room();
        by_time_.assign(bus_.ours.begin(), bus_.ours.end());
        std::ranges::stable_sort(by_time_, std::greater{}, &Flow::time);
        std::ranges::copy_if(bus_.ours, std::back_inserter(special_),
                             [&](const Flow* flow) { return !is_plain(*flow); });
        const QueueOrder in_order{bus_};
        for (Flow* own : bus_.ours) {
            if (own->arrivals.is_known() && own->response < unbounded) {
                Duration response = by_priority(*own, !own->is_queued);
                if (queue_.depth == 1 && !own->is_queued) response = std::min(response, by_priority(*own, false));
                if (response > own->response) raise(*own, std::min(response, in_order.response_of(*own, response)));
            }
            if (is_plain(*own)) plain_above_.add(*own);
        }
    }

    /// What can be in the kernel when the channel first has a frame as urgent as `own`, the longest first.
    [[nodiscard]] Duration ahead_of(const Flow& own, bool counts_its_own) const {
        Duration ahead{};
        std::int64_t left = queue_.depth;
        for (auto flow = by_time_.begin(); flow != by_time_.end() && left > 0; ++flow) {
            const bool is_below = (*flow)->last_key > own.last_key || !(*flow)->arrivals.is_known();
            if (*flow == &own ? !counts_its_own : !is_below) continue;
            const std::int64_t count = std::min(left, most_queued(**flow) - (*flow == &own ? 1 : 0));
            ahead = plus(ahead, times(count, (*flow)->time));
            left -= count;
        }
        return ahead;
    }

    /// Bounds a frame of ours by the more urgent ones, and those that are in the kernel already. It looks at one frame
    /// from when it is queued, or else at each frame of a busy period.
    [[nodiscard]] Duration by_priority(Flow& own, bool looks_at_one) const {
        // Behind a lower frame of ours, it waits for every frame that beats that one.
        const std::uint32_t level = bus_.ours.back()->last_key;
        // A busy period begins with nothing that has waited only if it takes in all that can hold those frames up.
        const bool ours_have_waited = looks_at_one || queue_.depth > 1 || !bus_.has_one_channel;
        Pile special;
        for (const Flow* other : special_) {
            if (other != &own && (other->first_key <= own.last_key || other->channel != own.channel))
                special.add(*other, ours_have_waited || other->first_key != other->last_key ? other->wait() : 0ns);
        }
        const Pile& plain = plain_above_[ours_have_waited];
        const Pile& others = bus_.others_above(level)[own.first_key < level || ours_have_waited];
        const Demand errors = bus_.errors_for(own);
        const Arrivals one;
        const Demand demand{looks_at_one ? &one : &own.arrivals, own.time};
        // The time of the frames that come first, and how often the queue can run dry.
        const auto before = [&](Duration window) {
            const Frames ours = special.within(window) + plain.within(window);
            return std::pair{
                plus(ours.time, plus(others.within(window).time, errors.within(window))),
                own.can_wait_for_room ? 1 + (ours.count + demand.jobs_within(window) - 1) / queue_.room : 0};
        };
        const Work work = [&](Duration window) {
            const auto [time, refills] = before(window);
            return plus(time, bus_.lost_in_refills(refills, window, level));
        };
        const double rate = special.per_second() + plain.per_second() + demand.arrivals->per_second();
        const double share = special.share() + plain.share() + others.share() + errors.share() +
                             (own.can_wait_for_room ? bus_.share_of_refills(rate, level) : 0);
        const Duration blocking = plus(bus_.blocking_of(level), ahead_of(own, looks_at_one || queue_.depth > 1));
        const Duration response = worst_response(demand, {work, share, blocking, bus_.bit});
        if (!looks_at_one) return response;
        own.without_holdups = unbounded;
        if (response < unbounded && own.can_wait_for_room && queue_.holdups) {
            const auto [time, refills] = before(response - own.time + bus_.bit);
            own.without_holdups = blocking + time + own.time + refills * bus_.gap_of(queue_.prompt_refill, level);
        }
        return response;
    }

    void analyse_others() {
        std::vector<Flow*> ours = bus_.ours;
        std::ranges::sort(ours, {}, &Flow::first_key);
        Duration longest_unrated{};  // it can be on the wire at any time
        std::vector<Duration> longest_from(ours.size() + 1);
        for (std::size_t i = ours.size(); i-- > 0;) {
            const Flow& flow = *ours[i];
            longest_from[i] = std::max(longest_from[i + 1], flow.time);
            if (flow.first_key != flow.last_key || !flow.arrivals.is_known())
                longest_unrated = std::max(longest_unrated, flow.time);
        }
        const bool ours_wait_for_room = std::ranges::any_of(ours, &Flow::can_wait_for_room);
        const bool has_several = ours.size() > 1 || (!ours.empty() && ours[0]->first_key != ours[0]->last_key);
        constexpr std::size_t most_pairs = 1'000'000;  // to keep a large bus quick
        const bool uses_timetable = bus_.timed * bus_.timed * bus_.others.size() <= most_pairs;
        Pile others;
        Piles untimed;
        Piles timed;
        Timetable timetable;
        std::size_t above = 0;
        for (Flow* own : bus_.others) {
            for (; above < ours.size() && ours[above]->first_key <= own->last_key; ++above) {
                const bool is_timed = uses_timetable && bus_.has_offset(*ours[above]);
                (is_timed ? timed : untimed).add(*ours[above]);
                if (is_timed) timetable.add(*ours[above]);
            }
            // Frames of ours that were held up then come in a bunch.
            const bool bunch = (has_several && own->last_key < bus_.ours.back()->last_key) || ours_wait_for_room;
            const Demand errors = bus_.errors_for(*own);
            const Work work = [&](Duration window) {
                const Duration cyclic = std::min(timed[bunch].within(window).time, timetable.within(window, bunch));
                return plus(plus(others.within(window).time, errors.within(window)),
                            plus(untimed[bunch].within(window).time, cyclic));
            };
            const double share = others.share() + errors.share() + untimed.queued.share() + timed.queued.share();
            const Duration blocking = std::max({bus_.blocking_of(own->last_key), longest_from[above], longest_unrated});
            if (own->arrivals.is_known() && own->response < unbounded)
                raise(*own, worst_response({&own->arrivals, own->time}, {work, share, blocking, bus_.bit}));
            others.add(*own, 0ns);
        }
    }

    const Contention bus_;
    const Queue& queue_ = bus_.wire.queue;
    bool gives_up_;
    bool has_grown_ = false;

    // For the flows of ours.
    std::vector<const Flow*> by_time_;
    std::vector<const Flow*> special_;
    Piles plain_above_;
};

}  // namespace

Duration frame_time(const FrameShape& frame, const Wire& wire) {
    return can::time_of(can::bits_of(frame), wire.bitrate, wire.data_bitrate);
}

bool analyse_bus(std::span<Flow> flows, const Wire& wire, bool gives_up) {
    return BusAnalysis{flows, wire, gives_up}.run();
}

}  // namespace executor::analysis
