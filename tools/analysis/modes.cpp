#include <fmt/core.h>

#include "src/support/text.hpp"
#include "tools/analysis/timing.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

/// What is not in the mode keeps its place and its wake-ups, and does next to nothing.
Timing analyse_mode(model::System system, plan::Plan plan, unsigned mode) {
    for (std::size_t i = 0; i < system.tasks.size(); ++i) {
        if (model::has_mode(system.tasks[i].modes, mode)) continue;
        system.tasks[i].budget = 1ns;
        system.tasks[i].fallback_budget = std::min(system.tasks[i].fallback_budget, 1ns);
        if (!plan.tasks[i].stage) continue;
        for (auto& backend : plan.tasks[i].stage->backends) backend.budget = 1ns;
    }
    for (model::Channel& channel : system.channels) {
        for (model::Output& output : channel.outputs) {
            if (!model::has_mode(output.modes, mode))
                output = {.edge = output.edge, .period = 1h, .modes = output.modes};
        }
    }
    for (model::Route& route : system.routes) {
        if (!model::has_mode(route.modes, mode)) std::tie(route.min_gap, route.burst) = std::pair{1h, 1U};
    }
    return analyse_plan(system, plan);
}

std::optional<Duration> bound_switch(const Timing& timing) {
    Duration longest{};
    for (const Bound& bound : timing.bounds) {
        if (bound.modes == model::every_mode || bound.kind == Bound::Kind::chain) continue;
        if (!bound.time || *bound.time >= unbounded || !bound.guess.message.empty()) return std::nullopt;
        longest = std::max(longest, *bound.time);
    }
    return longest;
}

/// A deadline that only the modes' sum misses is met within each, and in doubt just after a switch.
void add_modes(Bound& across, std::size_t index, const model::System& system, const std::vector<Timing>& by_mode) {
    const Bound* worst = nullptr;
    for (unsigned mode = 0; mode < by_mode.size(); ++mode) {
        const Bound& own = by_mode[mode].bounds[index];
        if (!model::has_mode(across.modes, mode) || !own.time || !across.time) continue;
        across.by_mode[system.modes[mode].name] = std::min(*own.time, *across.time);
        if (worst == nullptr || own.time > worst->time) worst = &own;
    }
    if (!across.is_missed() || worst == nullptr || worst->time >= across.time) return;
    Bound within = *worst;
    within.by_mode = std::move(across.by_mode);
    if (within.guess.message.empty()) {
        within.guess = {*across.time < unbounded ? fmt::format("just after a switch of the mode it can take {}",
                                                               format_duration(*across.time))
                                                 : "just after a switch, the work of two modes can be too much",
                        "put the work of different modes on different cores, or leave room for both"};
    }
    across = std::move(within);
}

}  // namespace

Timing analyse_timing(const model::System& system) {
    const plan::Plan plan = plan::make_plan(system);
    Timing timing = analyse_plan(system, plan);
    if (system.modes.size() < 2 || system.is_joined) return timing;
    timing.mode_switch = bound_switch(timing);
    std::vector<Timing> by_mode;
    for (unsigned mode = 0; mode < system.modes.size(); ++mode) by_mode.push_back(analyse_mode(system, plan, mode));
    for (std::size_t i = 0; i < timing.bounds.size(); ++i) add_modes(timing.bounds[i], i, system, by_mode);
    for (const auto loads : {&Timing::buses, &Timing::cores, &Timing::gpus}) {
        for (std::size_t i = 0; i < (timing.*loads).size(); ++i) {
            const auto share = [&](const Timing& mode) { return (mode.*loads)[i].share(); };
            (timing.*loads)[i] = ((*std::ranges::max_element(by_mode, {}, share)).*loads)[i];
        }
    }
    timing.assumptions.emplace_back(
        "A chain's sample passes while all its tasks are in the mode, and no task's mode ends twice within one of the "
        "bounds.");
    return timing;
}

}  // namespace executor::analysis
