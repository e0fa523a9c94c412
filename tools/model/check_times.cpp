#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

void check_spins(const System& system, Diagnostics& diagnostics) {
    const auto check = [&](const Edge& edge, Duration period) {
        if (period == Duration::zero() || edge.spin <= period / 2) return;
        diagnostics.error(edge.location, {fmt::format("'{}' would spin for more than half of its period", edge.name),
                                          fmt::format("give it a 'spin' of at most {}", format_duration(period / 2))});
    };
    for (const Import& import : system.imports) check(system.edges[import.edge], import.period);
    for (const Edge& edge : system.edges) {
        if (!edge.messages.empty()) check(edge, edge.messages[0]->cycle_time);
    }
}

void check_input(const Input& input, const Edge& edge, Diagnostics& diagnostics) {
    if (edge.messages.empty() || edge.is_raw()) return;
    const Duration cycle = edge.messages[0]->cycle_time;
    const std::int64_t pages = std::max<std::int64_t>(std::ssize(edge.pages), 1);
    const auto check = [&](const char* key, Duration limit, Duration needed, const char* outcome) {
        if (limit == Duration::zero() || limit >= needed) return;
        diagnostics.warning(edge.location, {fmt::format("'{}' takes {}, so with a '{}' of {} {}", edge.name,
                                                        format_duration(needed), key, format_duration(limit), outcome),
                                            fmt::format("give it a longer '{}', or its real 'period'", key)});
    };
    check("timeout", input.timeout, pages * cycle, "it times out after every sample");
    check("within", input.within, (pages - 1) * cycle, "no scan is complete");
}

void check_max_age(const Output& output, const System& system, Diagnostics& diagnostics) {
    const Edge& edge = system.edges[output.edge];
    if (!edge.writer || output.max_age == Duration::zero()) return;
    const Task& writer = system.tasks[*edge.writer];
    if (writer.trigger_count > 0 || writer.period <= output.max_age) return;
    diagnostics.warning(edge.location, {fmt::format("'{}' is written every {}, so each value outlives its 'max_age'",
                                                    edge.name, format_duration(writer.period)),
                                        "make 'max_age' longer than that"});
}

}  // namespace

void check_times(const System& system, Diagnostics& diagnostics) {
    check_spins(system, diagnostics);
    for (const Channel& channel : system.channels) {
        for (const Input& input : channel.inputs) check_input(input, system.edges[input.edge], diagnostics);
        for (const Output& output : channel.outputs) check_max_age(output, system, diagnostics);
    }
}

}  // namespace executor::model
