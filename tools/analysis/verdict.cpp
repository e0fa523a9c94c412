#include "tools/analysis/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "src/support/text.hpp"
#include "tools/analysis/board.hpp"
#include "tools/analysis/crossings.hpp"
#include "tools/analysis/remedy.hpp"

namespace executor::analysis {
namespace {

constexpr int most_foreign_warnings = 5;

/// The first bus that is overloaded, with its largest part.
std::string name_overload(const Timing& timing) {
    for (const Load& bus : timing.buses) {
        if (bus.share() <= 1) continue;
        const auto& [name, share] = *std::ranges::max_element(bus.parts, {}, &std::pair<std::string, double>::second);
        return fmt::format("; bus '{}' has {:.0f} %, of which {:.0f} % are from {}", bus.name, 100 * bus.share(),
                           100 * share, name);
    }
    return {};
}

Error describe(const Bound& bound, const Timing& timing) {
    const std::string subject = fmt::format("{} '{}'", name_of(bound.kind), bound.name);
    const std::string backend = bound.backend.empty() ? "" : " with the backend " + bound.backend;
    if (*bound.time >= unbounded)
        return {fmt::format("{} has no bound{}: something on its way is overloaded{}", subject, backend,
                            name_overload(timing))};
    return {fmt::format("{} can take {}{}, but its deadline is {}", subject, format_duration(*bound.time), backend,
                        format_duration(bound.deadline))};
}

std::string list_parts(const Bound& bound) {
    std::string text;
    for (const Part& part : bound.parts)
        text += fmt::format("{:>12}  {}\n", format_bound(part.time), excerpt(part.what, 200));
    return text;
}

void report_misses(const Verdict& verdict, model::Diagnostics& diagnostics) {
    const model::System& system = verdict.whole;
    const auto report = [&](bool counts, const model::Location& location, const Error& error,
                            const std::string& details) {
        const bool fails = counts && system.timing != model::Strictness::warn;
        fails ? diagnostics.error(location, error, details) : diagnostics.warning(location, error, details);
    };
    const auto is_overloaded = [](const std::vector<Load>& loads) {
        return std::ranges::any_of(loads, [](const Load& load) { return load.share() > 1; });
    };
    // Close to an overload the analysis can find no bound. That alone fails nothing that has no deadline.
    const bool needs_bounds = system.timing == model::Strictness::prove || is_overloaded(verdict.timing.buses) ||
                              is_overloaded(verdict.timing.cores) || is_overloaded(verdict.timing.gpus);
    for (const auto& [location, error] : verdict.timing.starvations) report(true, location, error, "");
    // Fewer for a large system, so that the answer stays quick.
    int tries = static_cast<int>(std::clamp<std::size_t>(4000 / (verdict.timing.bounds.size() + 1), 1, 100));
    int foreign = 0;
    for (std::size_t i = verdict.timing.bounds.size(); i-- > 0;) {
        const Bound& bound = verdict.timing.bounds[i];
        if (bound.is_missed() && (bound.is_ours || ++foreign <= most_foreign_warnings)) {
            Error error = describe(bound, verdict.timing);
            error.hint = bound.is_ours ? find_remedy(system, verdict.timing, i, tries)
                                       : "another node sends it, and its deadline is its cycle time";
            report(bound.is_ours && (needs_bounds || bound.deadline > Duration::zero()), bound.location, error,
                   list_parts(bound));
        }
    }
}

/// What only 'timing: prove' refuses, and what is never more than a warning.
void report_doubts(const Verdict& verdict, model::Diagnostics& diagnostics) {
    const bool proves = verdict.whole.timing == model::Strictness::prove;
    const auto report = [&](const Bound& bound, const Error& error) {
        proves ? diagnostics.error(bound.location, error) : diagnostics.warning(bound.location, error);
    };
    for (const Bound& bound : verdict.timing.bounds) {
        const std::string subject = fmt::format("{} '{}'", name_of(bound.kind), bound.name);
        if (bound.is_unchecked() && (proves || bound.states_deadline)) {
            const Error& why = bound.time ? bound.guess : bound.gap;
            report(bound, {fmt::format("the deadline of {} could not be checked: {}", subject, why.message), why.hint});
        }
        if (!bound.has_deadline() || bound.is_missed()) continue;
        if (bound.is_too_long(bound.on_fallbacks)) {
            report(bound,
                   {fmt::format("once a fallback stands in for its GPU, {} {}", subject,
                                *bound.on_fallbacks >= unbounded ? "has no bound"
                                                                 : fmt::format("can take {}, but its deadline is {}",
                                                                               format_duration(*bound.on_fallbacks),
                                                                               format_duration(bound.deadline))),
                    "a fallback runs on its GPU's 'cpu', one priority below; shorten it, or give it more room there"});
        }
        if (!bound.loss.message.empty())
            diagnostics.warning(bound.location,
                                {fmt::format("{} can lose samples: {}", subject, bound.loss.message), bound.loss.hint});
    }
    for (const Load& bus : verdict.timing.buses) {
        if (!proves || bus.unrated == 0) continue;
        diagnostics.warning(
            bus.location,
            {fmt::format("{} of the messages on '{}' have no rate, and are taken to be silent", bus.unrated, bus.name),
             "give the channel a recording of the bus, as 'cycles_from'"});
    }
}

}  // namespace

std::string format_bound(Duration time) { return time >= unbounded ? "unbounded" : format_duration(time); }

std::string_view name_of(Bound::Kind kind) {
    constexpr std::array names{"message", "route", "task", "chain"};
    return names.at(static_cast<std::size_t>(kind));
}

Summary summarise(const Timing& timing) {
    const auto count = [&](auto holds) { return std::ranges::count_if(timing.bounds, holds); };
    if (const auto missed = count([](const Bound& bound) { return bound.is_ours && bound.is_missed(); }); missed > 0)
        return {Summary::Kind::missed, fmt::format("Deadlines that can be missed: {}.", missed)};
    std::vector<std::string> doubts;
    const auto add = [&](auto number, std::string_view what) {
        if (number > 0) doubts.push_back(fmt::format("{}: {}.", what, number));
    };
    std::size_t unrated = 0;
    for (const Load& bus : timing.buses) unrated += bus.unrated;
    add(count([](const Bound& bound) {
            return bound.is_ours && bound.deadline > Duration::zero() && (!bound.time || !bound.guess.message.empty());
        }),
        "Deadlines that could not be checked");
    add(count([](const Bound& bound) { return bound.has_deadline() && bound.is_too_long(bound.on_fallbacks); }),
        "Deadlines that a fallback can miss");
    add(count([](const Bound& bound) { return bound.has_deadline() && !bound.loss.message.empty(); }),
        "Chains and routes that can lose samples");
    add(count([](const Bound& bound) { return !bound.is_ours && bound.is_missed(); }),
        "Messages of other nodes that can be late");
    add(unrated, "Messages with no rate");
    add(timing.starvations.size(), "Stages that are starved");
    if (!doubts.empty()) return {Summary::Kind::open, fmt::format("No miss was found. {}", fmt::join(doubts, " "))};
    if (count(&Bound::has_deadline) == 0) return {Summary::Kind::open, "There is no deadline to check."};
    return {Summary::Kind::met, "Every deadline is met."};
}

std::vector<Verdict> judge_boards(std::span<const model::System> systems, model::Diagnostics& diagnostics) {
    constexpr int most_rounds = 30;
    std::vector<Verdict> boards;
    for (const model::System& system : systems) {
        const auto board =
            std::ranges::find(boards, system.board, [](const Verdict& each) { return each.systems[0].board; });
        (board != boards.end() ? *board : boards.emplace_back()).systems.push_back(system);
    }
    for (Verdict& board : boards) {
        board.whole = join(board.systems, diagnostics);
        board.memory = bound_memory(board.systems, diagnostics);
    }
    const std::size_t errors = diagnostics.errors();
    check_crossings(boards, diagnostics);
    const bool can_cross = diagnostics.errors() == errors;
    match_dds(systems, diagnostics);
    share_buses(boards);
    for (int round = 1; round <= most_rounds; ++round) {
        for (Verdict& board : boards) board.timing = analyse_timing(board.whole);
        if (!can_cross || !exchange(boards)) break;
        if (round < most_rounds) continue;
        diagnostics.error(systems[0].location,
                          {"the boards delay each other's frames more and more, so these bounds do not hold",
                           "lower the load of the buses that they share"});
    }
    for (const Verdict& board : boards) {
        report_misses(board, diagnostics);
        report_doubts(board, diagnostics);
    }
    return boards;
}

Verdict judge(std::span<const model::System> systems, model::Diagnostics& diagnostics) {
    return std::move(judge_boards(systems, diagnostics)[0]);
}

}  // namespace executor::analysis
