#include "tools/analysis/remedy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "src/support/backend_names.hpp"
#include "src/support/text.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using model::System;
using Kind = model::RunsOn::Kind;

struct Change {
    std::string words;
    std::function<void(System&)> apply;
};

template <class AnySystem>
auto* thread_of(AnySystem& system, model::RunsOn runs_on) {
    std::conditional_t<std::is_const_v<AnySystem>, const model::Thread, model::Thread>* thread = nullptr;
    if (runs_on.kind == Kind::channel) thread = &system.channels[runs_on.index];
    if (runs_on.kind == Kind::thread) thread = &system.threads[runs_on.index];
    if (runs_on.kind == Kind::gpu) thread = &system.gpus[runs_on.index];
    return thread;
}

/// The changes that are worth trying, the least painful first.
class Candidates {
public:
    Candidates(const System& system, const Timing& timing, const Bound& missed)
        : system_{system}, timing_{timing}, missed_{missed} {
        for (std::size_t i = 0; i < system.tasks.size() && missed.kind == Bound::Kind::task; ++i) {
            if (system.tasks[i].name == missed.name) tasks_.push_back(i);
        }
        for (const model::Chain& chain : system.chains) {
            if (missed.kind != Bound::Kind::chain || chain.name != missed.name) continue;
            for (const model::Hop& hop : chain.hops) tasks_.push_back(hop.task);
            if (chain.output) for_output(*chain.output);
        }
        for (const std::size_t task : tasks_) for_thread(task);
        if (tasks_.empty()) for_buses();
        std::ranges::stable_sort(tasks_, {}, [&](std::size_t task) { return -system.tasks[task].budget; });
        if (!tasks_.empty()) for_budget(tasks_[0]);
    }

    std::vector<Change> changes;

private:
    void add(std::string words, std::function<void(System&)> apply) {
        if (std::ranges::count(changes, words, &Change::words) == 0)
            changes.push_back({std::move(words), std::move(apply)});
    }

    void for_output(std::size_t edge) {
        const std::string& name = system_.edges[edge].name;
        const auto output_in = [edge](auto& system) -> auto& {
            return *std::ranges::find(system.channels[system.edges[edge].channel].outputs, edge, &model::Output::edge);
        };
        if (!output_in(system_).on_write) {
            add(fmt::format("give '{}' 'send: on_write'", name),
                [=](System& system) { output_in(system).on_write = true; });
        } else if (output_in(system_).min_gap > 0ns) {
            add(fmt::format("remove the 'min_gap' of '{}'", name),
                [=](System& system) { output_in(system).min_gap = 0ns; });
        }
    }

    void for_thread(std::size_t index) {
        const model::Task& task = system_.tasks[index];
        const model::Thread* thread = thread_of(system_, task.runs_on);
        if (thread == nullptr) return;
        if (task.on_gpu() && !task.leader) for_stage(index);
        for_neighbour(task, *thread);
        if (const int priority = highest_priority_on(thread->cpu) + 1;
            priority <= 99 && priority > thread->priority + 1) {
            add(fmt::format("give '{}' 'priority: {}'", thread->name, priority),
                [=, runs_on = task.runs_on](System& system) { thread_of(system, runs_on)->priority = priority; });
        }
        if (const auto cpu = idlest_core(); cpu && *cpu != thread->cpu) {
            add(fmt::format("move '{}' to 'cpu: {}'", thread->name, *cpu),
                [=, runs_on = task.runs_on](System& system) { thread_of(system, runs_on)->cpu = *cpu; });
        }
        if (system_.target.realtime_period > 0ns) {
            add("set kernel.sched_rt_runtime_us to -1, and give the target 'throttling: false'",
                [](System& system) { system.target.realtime_period = 0ns; });
        }
        if (task.period >= 2ms && missed_.kind == Bound::Kind::chain) {
            add(fmt::format("give '{}' 'period: {}'", task.name, format_duration(task.period / 2)),
                [=](System& system) { system.tasks[index].period /= 2; });
        }
    }

    /// Tasks on one thread cannot preempt each other.
    void for_neighbour(const model::Task& task, const model::Thread& thread) {
        const auto budget_beside = [&](const model::Task& other) {
            return &other != &task && !other.on_gpu() && thread_of(system_, other.runs_on) == &thread ? other.budget
                                                                                                      : 0ns;
        };
        const auto longest = std::ranges::max_element(system_.tasks, {}, budget_beside);
        if (budget_beside(*longest) == 0ns || thread.priority == 1) return;
        add(fmt::format("move '{}' to a thread of its own, with a priority below {}", longest->name, thread.priority),
            [&thread, index = static_cast<std::size_t>(longest - system_.tasks.begin())](System& system) {
                system.tasks[index].runs_on = {Kind::thread, system.threads.size()};
                system.threads.push_back({{"own"}, thread.priority - 1, thread.cpu});
            });
    }

    void for_stage(std::size_t index) {
        const model::Task& task = system_.tasks[index];
        if (task.dispatch == gpu::detail::Dispatch::launch) {
            add(fmt::format("give '{}' 'dispatch: armed'", task.name),
                [=](System& system) { system.tasks[index].dispatch = gpu::detail::Dispatch::armed; });
        }
        if (task.reserve_sms == 0) {
            add(fmt::format("give '{}' 'reserve_sms', as many as keep its budget", task.name),
                [=](System& system) { system.tasks[index].reserve_sms = 1; });
        }
        std::vector<gpu::GpuBackend> fast;
        std::string names;
        for (const gpu::GpuBackend backend : system_.gpus[task.runs_on.index].backends) {
            const auto time = missed_.by_backend.find(std::string{name_of(backend)});
            if (time == missed_.by_backend.end() || time->second >= unbounded ||
                (missed_.deadline > 0ns && time->second > missed_.deadline))
                continue;
            fast.push_back(backend);
            names += (names.empty() ? "" : ", ") + time->first;
        }
        if (fast.empty()) return;
        add(fmt::format("give gpu '{}' 'backend: [{}]'", system_.gpus[task.runs_on.index].name, names),
            [=, gpu = task.runs_on.index](System& system) { system.gpus[gpu].backends = fast; });
    }

    void for_buses() {
        for (std::size_t i = 0; i < system_.channels.size(); ++i) {
            const model::Channel& channel = system_.channels[i];
            const auto is_missed = [&](const model::Route& route) {
                return route.to == i && route.name == missed_.name;
            };
            if (!missed_.name.starts_with(channel.name + ".") && std::ranges::none_of(system_.routes, is_missed))
                continue;
            for (const unsigned depth : {1U, 2U, 4U}) {
                if (channel.tx_depth == depth) continue;
                add(fmt::format("give '{}' 'tx_depth: {}'", channel.name, depth),
                    [=](System& system) { system.channels[i].tx_depth = depth; });
            }
            for (const std::uint64_t rate : {125'000U, 250'000U, 500'000U, 1'000'000U}) {
                if (rate <= channel.bitrate) continue;
                add(fmt::format("run the bus of '{}' at {} kbit/s", channel.name, rate / 1000),
                    [=](System& system) { system.channels[i].bitrate = rate; });
            }
        }
    }

    void for_budget(std::size_t index) {
        for (const int percent : {90, 75, 50, 25, 10}) {
            add(fmt::format("bring the 'budget' of '{}' down to {}", system_.tasks[index].name,
                            format_duration(system_.tasks[index].budget * percent / 100)),
                [=](System& system) {
                    model::Task& task = system.tasks[index];
                    task.budget = task.budget * percent / 100;
                    for (auto& each : task.backend_budgets) each.budget = std::min(each.budget, task.budget);
                });
        }
    }

    [[nodiscard]] int highest_priority_on(int cpu) const {
        int highest = 0;
        const auto look_at = [&](const auto& threads) {
            for (const model::Thread& thread : threads) {
                if (thread.cpu == cpu || thread.cpu < 0) highest = std::max(highest, thread.priority);
            }
        };
        look_at(system_.channels);
        look_at(system_.threads);
        look_at(system_.gpus);
        return highest;
    }

    [[nodiscard]] std::optional<int> idlest_core() const {
        std::optional<int> idlest;
        double least = 1;
        for (int cpu = 0; cpu < system_.target.cores.value_or(1024) && least > 0; ++cpu) {
            const auto load = std::ranges::find(timing_.cores, std::to_string(cpu), &Load::name);
            const double share = load == timing_.cores.end() ? 0 : load->share();
            if (share < least) idlest = cpu;
            least = std::min(least, share);
        }
        return idlest;
    }

    const System& system_;
    const Timing& timing_;
    const Bound& missed_;
    std::vector<std::size_t> tasks_;
};

}  // namespace

std::string find_remedy(const System& system, const Timing& timing, std::size_t index, int& tries) {
    const Bound& missed = timing.bounds[index];
    for (const Change& change : Candidates{system, timing, missed}.changes) {
        if (tries-- <= 0) break;
        System changed = system;
        change.apply(changed);
        const Timing after = analyse_timing(changed);
        bool harms = false;
        for (std::size_t i = 0; i < after.bounds.size(); ++i)
            harms = harms || (after.bounds[i].is_missed() && !timing.bounds[i].is_missed());
        const Bound& bound = after.bounds[index];
        if (bound.time && !bound.is_missed() && !harms)
            return fmt::format("{}; it then takes at most {}", change.words, format_duration(*bound.time));
    }
    if (*missed.time >= unbounded)
        return "lengthen periods or shorten budgets, until no bus, core or GPU on its way is overloaded";
    return fmt::format("shorten the largest part above, or allow it {}", format_duration(*missed.time * 101 / 100));
}

}  // namespace executor::analysis
