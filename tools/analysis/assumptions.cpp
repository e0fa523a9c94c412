#include "tools/analysis/assumptions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/support/text.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;

std::string describe(const Bus& bus, const model::Target& target) {
    const Arrivals& errors = bus.wire.errors;
    std::string line =
        fmt::format("Bus '{}' has {}, and no frames but this system's and those of its {}, queued on time", bus.name,
                    errors.is_known() ? fmt::format("an error every {}, up to {} at once",
                                                    format_duration(errors.longest_period()), errors.within(1ns))
                                      : "no errors",
                    bus.is_recorded ? "DBC and its recording" : "DBC");
    if (std::ranges::any_of(bus.flows, &Flow::is_ours))
        line += fmt::format("; at most {} of ours wait below the channel's queue", bus.wire.queue.depth);
    if (bus.wire.queue.is_confirmed)
        line += fmt::format(", and each is confirmed within {}", format_duration(target.confirmation));
    if (const std::size_t unrated = count_unrated(bus); unrated > 0)
        line += fmt::format("; {} with no rate can block a frame, but add no load", unrated);
    return line + ".";
}

/// Those whose skipped write would bring a repeat or a substitute, or let a gate time out.
std::set<std::size_t> assumed_writers(const Dataflow& flow) {
    std::set<std::size_t> tasks;
    const auto add = [&](const Pause& pause) {
        if (!pause.sparse) tasks.insert(pause.unpromised.begin(), pause.unpromised.end());
    };
    for (const model::Channel& channel : flow.system.channels) {
        for (const model::Output& output : channel.outputs) {
            if (output.on_write && (output.period > 0ns || (output.substitute && output.max_age > 0ns)))
                add(flow.samples[output.edge].pause);
        }
    }
    for (std::size_t i = 0; i < flow.stages.size(); ++i) {
        if (flow.stages[i] && flow.system.tasks[i].dispatch == gpu::detail::Dispatch::armed)
            add(flow.releases_of(i).pause);
    }
    return tasks;
}

void add_crossings(const model::System& system, std::vector<std::string>& lines) {
    const auto is_shared = [](const model::Channel& each) {
        return !each.remote.empty() || !each.known_elsewhere.empty();
    };
    if (std::ranges::any_of(system.channels, is_shared))
        lines.emplace_back("A bus that other boards share also has the frames that their files name.");
    for (const model::Edge& edge : system.edges) {
        if (!edge.subscription) continue;
        lines.push_back(fmt::format(
            "Samples of {} are taken in every {} at most, so the bounds of tasks hold even if its peers flood.",
            edge.subscription->name, format_duration(edge.subscription->min_gap)));
    }
    for (const model::Chain& chain : system.chains) {
        if (!chain.follows.empty() && !chain.lead)
            lines.push_back(
                fmt::format("Chain '{}' counts from its own input, since the file of '{}' is not checked with it.",
                            chain.name, chain.follows));
    }
}

}  // namespace

std::size_t count_unrated(const Bus& bus) {
    const auto is_unrated = [](const Flow& flow) { return !flow.is_ours && !flow.arrivals.is_known(); };
    return bus.is_recorded ? 0 : static_cast<std::size_t>(std::ranges::count_if(bus.flows, is_unrated));
}

std::vector<std::string> assumptions_of(const Dataflow& flow, const Traffic& traffic) {
    const model::System& system = flow.system;
    const model::Target& target = system.target;
    std::vector<std::string> lines{
        fmt::format(
            "Target '{}' wakes a thread in {}, and takes {} for a frame, {} for a task and {} for a GPU launch ({}).",
            target.name, format_duration(target.wake_up), format_duration(target.frame), format_duration(target.task),
            format_duration(target.gpu_launch), target.is_measured ? "measured" : "assumed"),
        "Every task keeps its budget, nothing fails, the start is over, and no other realtime thread or interrupt "
        "takes a core."};
    for (const Bus& bus : traffic.buses()) {
        if (bus.wire.bitrate != 0) lines.push_back(describe(bus, target));
    }
    for (const model::Endpoint& endpoint : system.endpoints) {
        lines.push_back(fmt::format(
            "The peers of '{}' send a frame every {} at most{}; the bounds of tasks hold even if they flood.",
            endpoint.name, format_duration(endpoint.min_gap),
            endpoint.is_j1939 ? ", and a long message is joined within its cycle" : ""));
    }
    add_crossings(system, lines);
    if (!system.imports.empty())
        lines.emplace_back("Other processes keep the 'period' of their topics, and stamp a sample as they publish it.");
    for (const auto& spin : flow.plan.spins) {
        lines.push_back(
            fmt::format("'{}' spins for up to {} for each sample of '{}', which lower priorities on its core wait for.",
                        flow.threads[*flow.plan.edges[spin.topic].writer].name, format_duration(spin.length),
                        system.edges[spin.topic].name));
    }
    const auto list = [&](std::string_view text, const auto& applies) {
        std::vector<std::string_view> names;
        for (std::size_t i = 0; i < system.tasks.size(); ++i) {
            if (applies(system.tasks[i], i)) names.push_back(system.tasks[i].name);
        }
        const auto shown = std::span{names}.first(std::min<std::size_t>(names.size(), 8));
        if (!names.empty())
            lines.push_back(
                fmt::format("{}: {}{}.", text, fmt::join(shown, ", "), shown.size() < names.size() ? ", ..." : ""));
    };
    const std::set<std::size_t> writers = assumed_writers(flow);
    list("Every run writes its outputs, unless its task says 'always_writes: false'",
         [&](const model::Task&, std::size_t i) { return writers.contains(i); });
    list("A task whose rate is not known delays others only once", [&](const model::Task& task, std::size_t i) {
        return !flow.releases_of(task.leader.value_or(i)).events.arrivals.is_known();
    });
    list("A task with no budget takes no time from others", [](const model::Task& task, std::size_t) {
        return task.budget == 0ns && task.runs_on.kind != model::RunsOn::Kind::pool;
    });
    list("No job of submit_gpu and no other process delays a stage with no 'reserve_sms'",
         [](const model::Task& task, std::size_t) { return task.on_gpu() && !task.leader && task.reserve_sms == 0; });
    return lines;
}

}  // namespace executor::analysis
