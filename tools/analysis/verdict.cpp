#include "tools/analysis/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "src/support/text.hpp"
#include "tools/analysis/board.hpp"
#include "tools/analysis/remedy.hpp"

namespace executor::analysis {
namespace {

constexpr int most_foreign_warnings = 5;

Error describe(const Bound& bound) {
    const std::string subject = fmt::format("{} '{}'", name_of(bound.kind), bound.name);
    const std::string backend = bound.backend.empty() ? "" : " with the backend " + bound.backend;
    if (*bound.time >= unbounded)
        return {fmt::format("{} has no bound{}: something on its way is overloaded", subject, backend)};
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
    const auto report = [&](bool is_ours, const model::Location& location, const Error& error,
                            const std::string& details) {
        is_ours && !system.only_warns ? diagnostics.error(location, error, details)
                                      : diagnostics.warning(location, error, details);
    };
    for (const auto& [location, error] : verdict.timing.starvations) report(true, location, error, "");
    // Fewer for a large system, so that the answer stays quick.
    int tries = static_cast<int>(std::clamp<std::size_t>(4000 / (verdict.timing.bounds.size() + 1), 1, 100));
    int foreign = 0;
    for (std::size_t i = verdict.timing.bounds.size(); i-- > 0;) {
        const Bound& bound = verdict.timing.bounds[i];
        if (bound.is_missed() && (bound.is_ours || ++foreign <= most_foreign_warnings)) {
            Error error = describe(bound);
            error.hint = bound.is_ours ? find_remedy(system, verdict.timing, i, tries)
                                       : "another node sends it, and its deadline is its cycle time";
            report(bound.is_ours, bound.location, error, list_parts(bound));
        } else if (!bound.time && bound.kind == Bound::Kind::chain && bound.deadline > Duration::zero()) {
            diagnostics.warning(bound.location, {fmt::format("the deadline of chain '{}' could not be checked: {}",
                                                             bound.name, bound.gap)});
        }
    }
}

}  // namespace

std::string format_bound(Duration time) { return time >= unbounded ? "unbounded" : format_duration(time); }

std::string_view name_of(Bound::Kind kind) {
    constexpr std::array names{"message", "route", "task", "chain"};
    return names.at(static_cast<std::size_t>(kind));
}

Verdict judge(std::span<const model::System> systems, model::Diagnostics& diagnostics) {
    Verdict verdict{join(systems, diagnostics), {}, bound_memory(systems, diagnostics)};
    verdict.timing = analyse_timing(verdict.whole);
    report_misses(verdict, diagnostics);
    return verdict;
}

}  // namespace executor::analysis
