#include "tools/analysis/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

std::string describe(Waiting waiting, const Dataflow& flow, std::size_t own) {
    constexpr std::size_t most_named = 3;
    const Activity& activity = flow.activities[own];
    const Thread& thread = flow.threads[activity.thread];
    std::vector<std::string> reasons;
    if (waiting.wake_up > 0ns) reasons.push_back(fmt::format("waking '{}'", thread.name));
    if (thread.is_throttled) reasons.emplace_back("realtime throttling");
    if (thread.may_rest && activity.kind == Activity::Kind::reading) reasons.emplace_back("a rest from a flood");
    if (activity.blocking > 0ns) reasons.emplace_back("another thread's turn to send");
    std::erase_if(waiting.jobs, [](const auto& jobs) { return jobs.count <= 0; });
    std::ranges::stable_sort(waiting.jobs, {},
                             [&](const auto& jobs) { return -times(jobs.count, flow.activities[jobs.activity].cost); });
    std::vector<std::string> names;
    for (const auto& jobs : std::span{waiting.jobs}.first(std::min(waiting.jobs.size(), most_named)))
        names.push_back(jobs.activity == own ? "its own backlog" : flow.activities[jobs.activity].name);
    if (!names.empty()) {
        const std::size_t more = waiting.jobs.size() - names.size();
        reasons.push_back(
            fmt::format("behind {}{}", fmt::join(names, ", "), more > 0 ? fmt::format(" and {} more", more) : ""));
    }
    return reasons.empty() ? fmt::format("other work of '{}'", thread.name)
                           : fmt::format("{}", fmt::join(reasons, "; "));
}

/// A bound on successive steps as a whole.
Duration together(std::span<const Step> steps, std::span<const Waiting> waits, const Dataflow& flow) {
    Duration fixed{};
    std::map<std::size_t, std::int64_t> counts;
    bool stays_busy = true;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Step& step = steps[i];
        fixed = plus(fixed, step.activity  ? plus(step.cost + waits[i].wake_up, waits[i].pauses)
                            : step.held_up ? step.held_up->rest
                                           : step.time);
        for (const auto& [activity, count] : waits[i].jobs) counts[activity] += count;
        const Activity* activity = step.activity ? &flow.activities[*step.activity] : nullptr;
        stays_busy = stays_busy && activity != nullptr && activity->blocking == 0ns &&
                     (i == 0 || activity->released_at) &&
                     !(activity->kind == Activity::Kind::reading && flow.threads[activity->thread].may_rest);
    }
    const Duration shared = settle(fixed, [&](Duration window) {
        Duration work{};
        for (const auto& [activity, count] : counts) {
            const Demand demand = flow.carried_demand(activity);
            work = plus(work, times(std::min(count, demand.jobs_within(window)), demand.cost));
        }
        return work;
    });
    return stays_busy ? std::min(shared, flow.threads[flow.activities[*steps[0].activity].thread].busy) : shared;
}

/// Each step keeps its wake-up, and the first ones get the jobs that several could have met.
void shorten_to(std::span<Step> steps, std::span<Waiting> waits, Duration total) {
    std::vector<Duration> longest;
    for (Step& step : steps) {
        longest.push_back(step.time);
        if (step.activity) step.time = step.cost;
        if (step.held_up) step.time = step.held_up->rest;
        total -= step.time;
    }
    const auto lengthen = [&](std::size_t i, Duration most) {
        const Duration more = std::max(std::min({total, most, longest[i] - steps[i].time}), 0ns);
        steps[i].time += more;
        total -= more;
        return more > 0ns;
    };
    for (std::size_t i = 0; i < steps.size(); ++i) lengthen(i, plus(waits[i].wake_up, waits[i].pauses));
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (!lengthen(i, unbounded) && steps.size() > 1) waits[i].jobs.clear();
    }
}

/// Cuts the steps into the stretches that give the least total.
void shorten(Steps& steps, std::span<Waiting> waits, const Dataflow& flow) {
    constexpr std::size_t longest_stretch = 24;
    // For the first so many steps: that total, and where its last stretch begins.
    std::vector<std::pair<Duration, std::size_t>> best(steps.size() + 1);
    for (std::size_t end = 1; end <= steps.size(); ++end) {
        best[end] = {best[end - 1].first + steps[end - 1].time, end - 1};
        for (std::size_t begin = end - std::min(end, longest_stretch); begin + 1 < end; ++begin) {
            if (!steps[begin].activity || (!steps[end - 1].activity && !steps[end - 1].held_up)) continue;
            const Duration stretch =
                together(std::span{steps}.subspan(begin, end - begin), waits.subspan(begin, end - begin), flow);
            best[end] = std::min(best[end], {plus(best[begin].first, stretch), begin});
        }
    }
    for (std::size_t end = steps.size(); end > 0; end = best[end].second) {
        const std::size_t begin = best[end].second;
        shorten_to(std::span{steps}.subspan(begin, end - begin), waits.subspan(begin, end - begin),
                   best[end].first - best[begin].first);
    }
}

}  // namespace

Duration total_of(const Steps& steps) {
    Duration total{};
    for (const Step& step : steps) total = plus(total, step.time);
    return total;
}

Step step_of(const Dataflow& flow, std::size_t activity) {
    const Activity& own = flow.activities[activity];
    const Thread& thread = flow.threads[own.thread];
    Step step{own.name, own.cost, std::max(own.response, own.cost), activity};
    if (thread.priority == 0) {
        step.gap = {"the pool has no realtime scheduling", "run the task on a thread with a 'cpu'"};
    } else if (thread.cpu < 0) {
        step.gap = {fmt::format("'{}' is not pinned to a 'cpu'", thread.name), "give it one"};
    } else {
        step.gap = own.guess;
    }
    return step;
}

Steps share_waiting(Steps steps, const Dataflow& flow) {
    std::vector<Waiting> waits(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i].activity) waits[i] = flow.waiting_of(*steps[i].activity);
        for (const auto& jobs : waits[i].jobs) {
            if (steps[i].guess.message.empty()) steps[i].guess = flow.activities[jobs.activity].guess;
        }
        if (!steps[i].held_up) continue;
        for (const std::size_t activity : flow.in_the_way_of(steps[i].held_up->thread))
            waits[i].jobs.push_back({activity, most_arrivals});
    }
    if (total_of(steps) < unbounded) shorten(steps, waits, flow);
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i].activity) steps[i].wait = describe(std::move(waits[i]), flow, *steps[i].activity);
    }
    return steps;
}

}  // namespace executor::analysis
