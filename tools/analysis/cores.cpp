#include "tools/analysis/cores.hpp"

#include <algorithm>

#include <executor/channel/detail/config.hpp>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using can::detail::flood_rest;
using can::detail::flood_window;

constexpr std::int64_t longest_backlog = 64;  // with more, only the busy period is tried

struct Rival {
    Demand demand;
    std::optional<std::size_t> activity{};  // none: a pause
    std::int64_t per_round = 0;             // 0: any number of its jobs can come before one of ours
};
using Rivals = std::vector<Rival>;

std::int64_t jobs_of(const Rival& rival, Duration window, std::int64_t rounds) {
    const std::int64_t jobs = rival.demand.jobs_within(window);
    return rival.per_round > 0 && rounds > 0 ? std::min(jobs, rival.per_round * rounds) : jobs;
}

/// With no `rounds`, any number.
Work work_of(const Rivals& rivals, std::int64_t rounds = 0) {
    return [&rivals, rounds](Duration window) {
        Duration work{};
        for (const Rival& rival : rivals) work = plus(work, times(jobs_of(rival, window, rounds), rival.demand.cost));
        return work;
    };
}

Service service_of(const Rivals& rivals) {
    Service service{work_of(rivals)};
    for (const Rival& rival : rivals) service.share += rival.demand.share();
    return service;
}

/// A thread that is not pinned may be on any core.
bool can_meet(const Thread& thread, const Thread& other) {
    return other.cpu < 0 || thread.cpu < 0 || other.cpu == thread.cpu;
}

/// One is over before the other is released, and the other before their source's next event.
bool take_turns(const std::vector<Activity>& all, std::size_t first, std::size_t second) {
    const Activity& later = all[second];
    return plus(later.releases.latest, later.response) <= later.releases.spacing &&
           std::ranges::find(later.causes, first) != later.causes.end();
}

/// Two bounds for each activity of one thread, of which the smaller holds. One is the busy period of its priority, with
/// all that the thread does. The other starts at the release, and counts only what can come before it in a round.
class ThreadAnalysis {
public:
    ThreadAnalysis(const Cores& cores, std::size_t thread)
        : cores_{cores},
          index_{thread},
          thread_{cores.threads[thread]},
          wake_up_{thread_.polls ? 0ns : cores.target.wake_up},
          near_{cores.near(thread)} {}

    [[nodiscard]] Duration busy() const {
        const Arrivals none;
        return plus(busy_period({&none}, service_of(in_busy_period(std::nullopt))), wake_up_);
    }

    /// Whether frames, and what they cause, can keep it as busy as the flood guard allows.
    [[nodiscard]] bool may_rest() const {
        Rivals excused;
        Rivals prompted;
        Rivals above;
        const Rivals all = in_busy_period(std::nullopt);
        for (const Rival& rival : all) {
            const Activity* activity = rival.activity ? &cores_.activities[*rival.activity] : nullptr;
            (activity == nullptr || activity->thread != index_ ? above
             : activity->is_unprompted                         ? excused
                                                               : prompted)
                .push_back(rival);
        }
        const Duration longest = plus(busy(), flood_window);
        if (longest >= unbounded) return true;
        const Duration window = settle(flood_window, work_of(excused), longest);
        return plus(work_of(prompted)(longest - flood_window), work_of(above)(longest - flood_window)) + wake_up_ >=
                   flood_window ||
               work_of(prompted)(window) > flood_window * 3 / 4 ||
               service_of(prompted).share > 0.75 * (1 - service_of(excused).share);
    }

    [[nodiscard]] Duration response_of(std::size_t index) const {
        const Activity& own = cores_.activities[index];
        const Duration in_rounds = response_in_rounds(index);
        if (thread_.cpu < 0) return in_rounds;
        const Rivals rivals = in_busy_period(index);
        // The other bound counts each of them at least once.
        if (in_rounds <= plus(work_of(rivals)(0ns), own.cost)) return in_rounds;
        const Duration in_period = worst_response({&own.releases.arrivals, own.cost, wake_up_}, service_of(rivals));
        return std::min(in_rounds, plus(plus(in_period, wake_up_), own.blocking));
    }

    [[nodiscard]] Waiting waiting_of(std::size_t index) const {
        const Activity& own = cores_.activities[index];
        const bool is_alone = own.most_pending == 1 || own.releases.arrivals.distance(1) >= own.response;
        Waiting waiting{own.released_at ? 0ns : wake_up_, own.blocking};
        for (const Rival& rival : from_release(index, is_alone ? own.released_at : std::nullopt, false)) {
            const std::int64_t count = jobs_of(rival, own.response, is_alone ? 1 : 0);
            if (rival.activity) {
                waiting.jobs.push_back({*rival.activity, count});
            } else {
                waiting.pauses = plus(waiting.pauses, times(count, rival.demand.cost));
            }
        }
        if (!is_alone) waiting.jobs.push_back({index, Demand{&own.releases.arrivals}.jobs_within(own.response) - 1});
        return waiting;
    }

private:
    void add_pauses(Rivals& rivals, std::optional<std::size_t> own) const {
        const model::Target& target = cores_.target;
        if (thread_.is_throttled) rivals.push_back({{&throttlings_, target.realtime_period - target.realtime_runtime}});
        if (own && thread_.may_rest && cores_.activities[*own].kind == Activity::Kind::reading)
            rivals.push_back({{&rests_, flood_rest}});
    }

    [[nodiscard]] Rivals in_busy_period(std::optional<std::size_t> own) const {
        Rivals rivals;
        add_pauses(rivals, own);
        for (const std::size_t i : near_) {
            const Activity& activity = cores_.activities[i];
            const Thread& thread = cores_.threads[activity.thread];
            if (i == own) continue;
            // These can be put off by more than this core's work.
            const bool is_put_off = thread.cpu < 0 || activity.kind == Activity::Kind::polling ||
                                    activity.blocking > 0ns ||
                                    (thread.may_rest && activity.kind == Activity::Kind::reading);
            rivals.push_back({is_put_off ? cores_.carried_demand(i)
                                         : Demand{&activity.releases.arrivals, activity.cost,
                                                  thread.polls ? 0ns : cores_.target.wake_up},
                              i});
        }
        return rivals;
    }

    /// The thread is at the position `from`, or just starting a round, or else anywhere.
    [[nodiscard]] Rivals from_release(std::size_t index, std::optional<std::size_t> from, bool starts_round) const {
        const Activity& own = cores_.activities[index];
        const auto is_on_the_way = [&](std::size_t position) {
            if (starts_round) return position <= own.position;
            // Unsigned, so that these differences go round.
            return !from || (position != *from && position - *from <= own.position - *from);
        };
        Rivals rivals;
        add_pauses(rivals, index);
        for (const std::size_t i : near_) {
            const Activity& other = cores_.activities[i];
            if (i == index || take_turns(cores_.activities, i, index) || take_turns(cores_.activities, index, i))
                continue;
            Rival rival{cores_.carried_demand(i), i};
            if (other.thread != index_) {
                // An equal priority does not preempt.
                if (from && thread_.cpu >= 0 && cores_.threads[other.thread].priority == thread_.priority) continue;
            } else if (other.kind == Activity::Kind::polling ||
                       (other.kind != Activity::Kind::sending && !is_on_the_way(other.position))) {
                continue;
            } else if (other.kind == Activity::Kind::run && own.kind != Activity::Kind::reading) {
                rival.per_round = other.per_round;
            }
            rivals.push_back(rival);
        }
        return rivals;
    }

    [[nodiscard]] Duration response_in_rounds(std::size_t index) const {
        const Activity& own = cores_.activities[index];
        const auto end_of = [&](std::int64_t jobs, Duration wake_up, const Rivals& rivals) {
            if (unlimited_share(rivals) >= 1) return unbounded;
            return settle(plus(times(jobs, own.cost) + wake_up, own.blocking), work_of(rivals, jobs));
        };
        const Rivals anywhere = from_release(index, std::nullopt, false);
        Duration end{};
        if (own.released_at) {
            end = end_of(1, 0ns, from_release(index, own.released_at, false));
        } else if (own.kind == Activity::Kind::reading) {
            end = end_of(1, wake_up_, anywhere);
        } else {
            end = std::max(end_of(1, 0ns, anywhere), end_of(1, wake_up_, from_release(index, std::nullopt, true)));
        }
        // Each job that is released before the last has ended takes another round.
        Duration worst = end;
        for (std::int64_t jobs = 1; jobs < own.most_pending; ++jobs) {
            const Duration release = own.releases.arrivals.distance(jobs);
            if (end <= release) break;
            if (jobs == longest_backlog || end >= unbounded) return unbounded;
            end = end_of(jobs + 1, own.released_at ? 0ns : wake_up_, anywhere);
            worst = std::max(worst, jobs + 1 == own.most_pending || end >= unbounded ? end : end - release);
        }
        return worst;
    }

    static double unlimited_share(const Rivals& rivals) {
        double share = 0;
        for (const Rival& rival : rivals) share += rival.per_round == 0 ? rival.demand.share() : 0;
        return share;
    }

    const Cores& cores_;
    std::size_t index_;
    const Thread& thread_;
    Duration wake_up_;
    std::vector<std::size_t> near_;
    const Arrivals throttlings_ = Arrivals::every(cores_.target.realtime_period);
    const Arrivals rests_ = Arrivals::every(flood_window + flood_rest).delayed(flood_rest);
};

bool is_throttled(const Cores& cores, const Thread& thread) {
    if (cores.target.realtime_period == 0ns || thread.cpu < 0) return false;
    Duration work{};
    for (const Activity& activity : cores.activities) {
        const Thread& other = cores.threads[activity.thread];
        if (activity.is_used && other.priority > 0 && can_meet(thread, other))
            work = plus(work, Demand{&activity.releases.arrivals, activity.cost}.within(cores.target.realtime_period));
    }
    return thread.polls || work > cores.target.realtime_runtime;
}

}  // namespace

bool Cores::analyse() {
    for (Thread& thread : threads) thread.share = 0;
    for (const Activity& activity : activities) {
        if (activity.is_used)
            threads[activity.thread].share += Demand{&activity.releases.arrivals, activity.cost}.share();
    }
    bool has_grown = false;
    for (std::size_t index = 0; index < threads.size(); ++index) {
        Thread& thread = threads[index];
        const auto is_its = [&](const Activity& activity) { return activity.thread == index && activity.is_used; };
        const bool reads = std::ranges::any_of(
            activities, [&](const Activity& each) { return is_its(each) && each.kind == Activity::Kind::reading; });
        const ThreadAnalysis analysis{*this, index};
        thread.is_throttled = is_throttled(*this, thread);
        thread.busy = thread.priority > 0 ? analysis.busy() : unbounded;
        thread.may_rest = thread.may_rest || (reads && analysis.may_rest());
        for (std::size_t i = 0; i < activities.size(); ++i) {
            Activity& activity = activities[i];
            if (!is_its(activity) || activity.kind == Activity::Kind::polling || activity.response >= unbounded)
                continue;
            // The busy period of one that is not pinned has the work of all cores, and says little.
            const bool has_bound = thread.busy < unbounded || (thread.cpu < 0 && thread.priority > 0);
            const Duration response = has_bound ? analysis.response_of(i) : unbounded;
            has_grown = has_grown || response > activity.response;
            activity.response = std::max(activity.response, response);
        }
    }
    return has_grown;
}

Waiting Cores::waiting_of(std::size_t activity) const {
    return ThreadAnalysis{*this, activities[activity].thread}.waiting_of(activity);
}

std::vector<std::size_t> Cores::near(std::size_t thread) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < activities.size(); ++i) {
        const Activity& activity = activities[i];
        const Thread& other = threads[activity.thread];
        if (activity.is_used && activity.cost > 0ns && can_meet(threads[thread], other) &&
            other.priority >= threads[thread].priority)
            found.push_back(i);
    }
    return found;
}

std::vector<std::size_t> Cores::in_the_way_of(std::size_t thread) const {
    std::vector<std::size_t> found = near(thread);
    std::erase_if(found, [&](std::size_t i) {
        return activities[i].thread == thread && activities[i].kind == Activity::Kind::polling;
    });
    return found;
}

Demand Cores::carried_demand(std::size_t activity) const {
    const Activity& carried = activities[activity];
    Demand demand{&carried.releases.arrivals, carried.cost, std::max(carried.response - carried.cost, 0ns)};
    if (carried.response < unbounded) return demand;
    // However late it is, no more can wait than its queue holds.
    demand.jitter = std::max(times(carried.most_kept, carried.releases.arrivals.longest_period()), target.wake_up);
    return demand;
}

}  // namespace executor::analysis
