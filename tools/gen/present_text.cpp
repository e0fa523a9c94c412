#include <fmt/format.h>

#include <algorithm>

#include "src/support/table.hpp"
#include "src/support/text.hpp"
#include "tools/gen/present.hpp"

namespace executor::gen {
namespace {

using analysis::Bound;
using analysis::format_bound;

constexpr std::size_t longest_list = 40;

std::string or_dash(Duration time) { return time == Duration::zero() ? "-" : format_duration(time); }

std::string load_table(const char* kind, const std::vector<analysis::Load>& loads) {
    Table table{kind, "load"};
    for (const analysis::Load& load : loads) table.add(load.name, format_load(load));
    return table.text();
}

/// Of a long list, those that have least to spare.
std::string bound_table(const analysis::Timing& timing, Bound::Kind kind) {
    std::vector<const Bound*> bounds;
    for (const Bound& bound : timing.bounds) {
        if (bound.kind == kind && bound.time && (bound.is_ours || bound.is_missed())) bounds.push_back(&bound);
    }
    const std::size_t hidden = bounds.size() - std::min(bounds.size(), longest_list);
    if (hidden > 0) {
        std::ranges::stable_sort(bounds, {}, [](const Bound* bound) {
            return bound->deadline > Duration::zero() || bound->is_missed() ? bound->deadline - *bound->time
                                                                            : analysis::unbounded;
        });
    }
    Table table{name_of(kind), "at most", "deadline", ""};
    for (const Bound* bound : std::span{bounds}.first(bounds.size() - hidden)) {
        std::string backend = bound->backend.empty() ? "" : "on " + bound->backend;
        if (bound->on_fallbacks && bound->on_fallbacks > bound->time)
            backend += fmt::format(" ({} on a fallback)", format_bound(*bound->on_fallbacks));
        table.add(excerpt(bound->name), format_bound(*bound->time), or_dash(bound->deadline),
                  trim((bound->is_missed()             ? "MISSED "
                        : bound->guess.message.empty() ? ""
                                                       : "not proved ") +
                       backend));
    }
    return table.text() + (hidden > 0 ? fmt::format("and {} with more to spare; --json has all\n", hidden) : "");
}

std::string mode_table(const analysis::Timing& timing) {
    Table table{"in a mode", "at most"};
    std::size_t shown = 0;
    for (const Bound& bound : timing.bounds) {
        if (bound.kind < Bound::Kind::task || bound.by_mode.empty() || ++shown > longest_list) continue;
        std::vector<std::string> modes;
        for (const auto& [name, time] : bound.by_mode) modes.push_back(name + " " + format_bound(time));
        table.add(fmt::format("{} {}", name_of(bound.kind), bound.name), fmt::to_string(fmt::join(modes, ", ")));
    }
    if (!timing.mode_switch) return table.text();
    return table.text() + fmt::format("\nAfter a switch, the old mode's runs and frames are over within {}.\n",
                                      format_bound(*timing.mode_switch));
}

std::string chain_parts(const analysis::Timing& timing) {
    std::string text;
    std::size_t shown = 0;
    for (const Bound& bound : timing.bounds) {
        if (bound.kind != Bound::Kind::chain || !bound.time || ++shown > 8) continue;
        std::vector<std::string> backends;
        for (const auto& [name, time] : bound.by_backend) backends.push_back(name + " " + format_bound(time));
        text += fmt::format("\nchain '{}'", bound.name);
        if (!bound.backend.empty()) text += fmt::format(" ({}), on {}", fmt::join(backends, ", "), bound.backend);
        text += ":\n";
        for (const analysis::Part& part : bound.parts)
            text += fmt::format("{:>12}  {}\n", format_bound(part.time), excerpt(part.what, 200));
    }
    return text;
}

std::string memory_table(const analysis::Memory& memory) {
    Table table{"memory", "size"};
    for (const analysis::Region& region : memory.regions) table.add(region.name, format_size(region.bytes));
    table.add("all, on the host", format_size(memory.total));
    if (memory.shared > 0) table.add("of that in /dev/shm", format_size(memory.shared));
    table.add("ulimit -l, without a GPU driver", format_size(memory.lock_limit));
    return table.text();
}

std::string caveats(const analysis::Timing& timing) {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const Bound& bound : timing.bounds) {
        const std::string& reason = bound.time ? bound.guess.message : bound.gap.message;
        if (!reason.empty())
            by_reason[reason].push_back(fmt::format("{} {}", name_of(bound.kind), excerpt(bound.name)));
    }
    std::string text = by_reason.empty() ? "" : "\nNot analysed, or not proved:\n";
    for (const auto& [reason, names] : by_reason) {
        const auto shown = std::span{names}.first(std::min<std::size_t>(names.size(), 8));
        text += fmt::format("- {}{}: {}\n", fmt::join(shown, ", "),
                            shown.size() < names.size() ? fmt::format(" and {} more", names.size() - shown.size()) : "",
                            excerpt(reason, 200));
    }
    text += "\nThe bounds assume:\n";
    for (const std::string& line : timing.assumptions) text += fmt::format("- {}\n", excerpt(line, 1000));
    return text;
}

}  // namespace

std::string format_load(const analysis::Load& load) {
    return fmt::format("{}{:.1f} %", load.unrated > 0 ? "at least " : "", 100 * load.share());
}

std::string to_text(const analysis::Verdict& verdict, std::span<const Measurement> measured) {
    const analysis::Timing& timing = verdict.timing;
    std::string text =
        load_table("bus", timing.buses) + load_table("cpu", timing.cores) + load_table("gpu", timing.gpus);
    for (const auto kind : {Bound::Kind::message, Bound::Kind::route, Bound::Kind::task, Bound::Kind::chain})
        text += bound_table(timing, kind);
    Table runs{"measured", "count", "p99", "max", "budget or bound", "overruns", "lost", ""};
    for (const Measurement& row : measured) {
        runs.add(fmt::format("{} {}", name_of(row.kind), row.name), row.count, or_dash(row.p99), or_dash(row.max),
                 or_dash(row.limit), row.kind == Bound::Kind::task ? fmt::to_string(row.overruns) : "-",
                 row.kind == Bound::Kind::chain ? fmt::to_string(row.lost) : "-", row.exceeds() ? "OVER" : "");
    }
    return text + mode_table(timing) + chain_parts(timing) + runs.text() + memory_table(verdict.memory) +
           caveats(timing) + "\n" + summarise(timing).text;
}

}  // namespace executor::gen
