#include "tools/analysis/contention.hpp"

#include <algorithm>

namespace executor::analysis {

Contention::Contention(std::span<Flow> flows, const Wire& bus) : wire{bus}, bit{can::time_of({1}, bus.bitrate)} {
    for (Flow& flow : flows) {
        (flow.is_ours ? ours : others).push_back(&flow);
        error_cost_ = std::max(error_cost_, flow.time + can::time_of({error_bits}, wire.bitrate));
        if (flow.is_ours) shortest_of_ours_ = std::min(shortest_of_ours_, flow.least_time);
        if (!flow.is_ours && !flow.arrivals.is_known()) longest_unrated_ = std::max(longest_unrated_, flow.time);
    }
    std::ranges::sort(ours, {}, &Flow::last_key);
    std::ranges::sort(others, {}, &Flow::last_key);
    longest_from_.resize(others.size() + 1);
    for (std::size_t i = others.size(); i-- > 0;) longest_from_[i] = std::max(longest_from_[i + 1], others[i]->time);
    has_one_channel = std::ranges::all_of(ours, [&](const Flow* flow) { return flow->channel == ours[0]->channel; });
    // Offsets are compared in pairs, so a large bus does without them to stay quick.
    constexpr std::ptrdiff_t most_with_offsets = 256;
    const auto with_offsets = std::ranges::count_if(ours, [](const Flow* flow) { return flow->offset.has_value(); });
    uses_offsets_ = has_one_channel && with_offsets <= most_with_offsets;
    timed = uses_offsets_ ? static_cast<std::size_t>(with_offsets) : 0;
}

const Piles& Contention::others_above(std::uint32_t key) const {
    const auto end = std::ranges::upper_bound(others, key, {}, &Flow::last_key);
    const auto [entry, is_new] = others_above_.try_emplace(end - others.begin());
    for (auto flow = others.begin(); is_new && flow != end; ++flow) entry->second.add(**flow);
    return entry->second;
}

Duration Contention::blocking_of(std::uint32_t key) const {
    const auto first = std::ranges::upper_bound(others, key, {}, &Flow::last_key) - others.begin();
    return std::max(longest_from_[static_cast<std::size_t>(first)], longest_unrated_);
}

Demand Contention::errors_for(const Flow& own) const {
    return {&wire.errors, wire.errors.is_known() ? error_cost_ : Duration{}, own.time + error_cost_};
}

Duration Contention::gap_of(Duration refill, std::uint32_t key) const {
    // The rest of the queue is sent meanwhile. If that does not last, a frame of another node can begin.
    const Duration rest = times(wire.queue.room - 1, shortest_of_ours_);
    return wire.queue.refill > without_stuffing(rest) ? plus(std::max(refill - rest, Duration{}), blocking_of(key))
                                                      : Duration{};
}

Duration Contention::lost_in_refills(std::int64_t refills, Duration window, std::uint32_t key) const {
    const Queue& queue = wire.queue;
    const Duration each_at_worst = times(refills, gap_of(queue.refill, key));
    if (!queue.holdups || each_at_worst == Duration{}) return each_at_worst;
    Duration lost = times(refills, gap_of(queue.prompt_refill, key));
    for (const Jobs& jobs : *queue.holdups) lost = plus(lost, Demand{&jobs.arrivals, jobs.cost}.within(window));
    return std::min(lost, each_at_worst);
}

double Contention::share_of_refills(double per_second, std::uint32_t key) const {
    const Queue& queue = wire.queue;
    const auto share_with = [&](Duration refill) {
        return per_second / queue.room * std::chrono::duration<double>{gap_of(refill, key)}.count();
    };
    if (!queue.holdups) return share_with(queue.refill);
    double share = share_with(queue.prompt_refill);
    for (const Jobs& jobs : *queue.holdups) share += Demand{&jobs.arrivals, jobs.cost}.share();
    return std::min(share, share_with(queue.refill));
}

}  // namespace executor::analysis
