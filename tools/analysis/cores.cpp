#include "tools/analysis/cores.hpp"

#include <algorithm>

#include <executor/channel/detail/config.hpp>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

/// A thread that is not pinned may run on any core.
bool meets(const Thread& thread, const Thread& other) { return other.cpu < 0 || other.cpu == thread.cpu; }

bool is_throttled(const Thread& thread, const std::vector<Thread>& threads, const std::vector<Activity>& activities,
                  const model::Target& target) {
    if (target.realtime_period == 0ns) return false;
    Duration work{};
    for (const auto& [index, cost, arrivals, reads_a_bus, response] : activities) {
        if (meets(thread, threads[index]))
            work = plus(work, std::min(arrivals.within(target.realtime_period), unbounded / (cost + 1ns)) * cost);
    }
    return thread.polls || work > target.realtime_runtime;
}

/// The demands of `own` are the last. Returns whether a response has grown.
bool respond(const std::vector<Activity*>& own, const std::vector<Demand>& demands, const Thread& thread,
             Duration wake_up) {
    const Arrivals rests = Arrivals::every(can::detail::flood_window + can::detail::flood_rest);
    bool changed = false;
    for (std::size_t i = 0; i < own.size(); ++i) {
        std::vector<Demand> ordered = demands;
        std::swap(ordered[demands.size() - own.size() + i], ordered.back());
        if (own[i]->reads_a_bus && thread.may_rest) ordered.insert(ordered.begin(), {&rests, can::detail::flood_rest});
        const Duration response = plus(worst_response(ordered, {}), wake_up);
        changed = changed || response > own[i]->response;
        own[i]->response = std::max(own[i]->response, response);
    }
    return changed;
}

}  // namespace

bool analyse_cores(std::vector<Thread>& threads, std::vector<Activity>& activities, const model::Target& target) {
    for (Thread& thread : threads) thread.share = 0;
    for (const Activity& activity : activities)
        threads[activity.thread].share += Demand{&activity.arrivals, activity.cost}.share();
    const Arrivals throttlings = Arrivals::every(target.realtime_period);
    bool changed = false;
    for (Thread& thread : threads) {
        if (thread.cpu < 0) continue;
        const Duration wake_up = thread.polls ? 0ns : target.wake_up;
        std::vector<Demand> demands;
        std::vector<Activity*> own;
        thread.is_throttled = is_throttled(thread, threads, activities, target);
        if (thread.is_throttled) demands.push_back({&throttlings, target.realtime_period - target.realtime_runtime});
        for (Activity& activity : activities) {
            const Thread& other = threads[activity.thread];
            if (&other == &thread) {
                own.push_back(&activity);
            } else if (meets(thread, other) && other.priority >= thread.priority) {
                demands.push_back({&activity.arrivals, activity.cost, target.wake_up});
            }
        }
        for (const Activity* activity : own) demands.push_back({&activity->arrivals, activity->cost, wake_up});
        thread.busy = plus(busy_period(demands, 0ns), wake_up);
        thread.may_rest = thread.busy > can::detail::flood_window * 3 / 4 || thread.share > 0.75;

        changed = respond(own, demands, thread, wake_up) || changed;
    }
    return changed;
}

}  // namespace executor::analysis
