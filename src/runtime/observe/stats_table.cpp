#include <fmt/format.h>

#include <map>

#include "can/service/fault_status.hpp"
#include "src/runtime/stats.hpp"
#include "src/support/table.hpp"
#include "src/support/text.hpp"

namespace executor::runtime {
namespace {

std::string shown(const monitor::LatencySummary& latency, Duration monitor::LatencySummary::*figure) {
    return latency.count == 0 ? "-" : format_duration(latency.*figure);
}

/// "frames were refused" becomes "frame was refused". What follows a colon is quoted, and stays.
std::string in_singular(std::string_view plural) {
    static const std::map<std::string_view, std::string_view> others{
        {"were", "was"}, {"they", "it"}, {"them", "it"}, {"their", "its"}, {"reads", "read"}};
    const std::string_view quoted = plural.substr(std::min(plural.find(':'), plural.size()));
    std::vector<std::string_view> words;
    bool has_noun = false;
    for (plural.remove_suffix(quoted.size()); !plural.empty();) {
        std::string_view& word = words.emplace_back(take_until(plural, ' '));
        if (word.ends_with('s') && !std::exchange(has_noun, true))
            word.remove_suffix(word.ends_with("ches") || word.ends_with("sses") ? 2 : 1);
        if (const auto other = others.find(word); other != others.end()) word = other->second;
    }
    return fmt::format("{}{}", fmt::join(words, " "), quoted);
}

struct LossLines {
    void add(const std::string& name, std::uint64_t count, std::string_view what) {
        if (count != 0) text += fmt::format("{}: {} {}\n", name, count, count == 1 ? in_singular(what) : what);
    }

    std::string text;
};

std::string list_losses(const ChannelStats& channel) {
    LossLines lines;
    lines.add(channel.name, channel.overflows, "frames lost in the controller or the kernel's receive queue");
    lines.add(channel.name, channel.errors, "error frames or failed reads");
    lines.add(channel.name, channel.bus_offs, "times bus-off");
    lines.add(channel.name, channel.link_losses, "times down or unplugged");
    lines.add(channel.name, channel.flood_rests, "rests from a flood");
    for (const InputStats& input : channel.inputs) {
        const std::string name = channel.name + "." + input.name;
        if (input.complete == 0) lines.text += name + ": never received\n";
        lines.add(name, input.incomplete, "incomplete scans");
        lines.add(name, input.timeouts, "timeouts");
        lines.add(name, input.too_short, "frames too short");
        lines.add(name, input.repeated, "frames repeated or late");
        for (const ProtectionStats& message : input.messages) {
            const std::string full_name = channel.name + "." + message.name;
            lines.add(full_name, message.lost, "frames lost, by their counter");
            lines.add(full_name, message.repeated, "frames repeated");
            lines.add(full_name, message.late, "frames late");
            lines.add(full_name, message.corrupt, "frames corrupt");
        }
    }
    for (const OutputStats& output : channel.outputs) {
        const std::string name = channel.name + "." + output.name;
        lines.add(name, output.superseded, "values superseded before they were sent");
        lines.add(name, output.failed, "frames refused by the bus");
        lines.add(name, output.missed_periods, "periods missed");
    }
    return lines.text;
}

std::string list_losses(const dds::Status& dds) {
    LossLines lines;
    if (dds.state != "up") lines.text += fmt::format("dds: '{}' ended as {}\n", dds.interface, dds.state);
    lines.add("dds", dds.link_losses, "times down or unplugged");
    lines.add("dds", dds.warnings, "warnings of Cyclone, the last: " + dds.last_warning);
    for (const auto* endpoints : {&dds.publications, &dds.subscriptions}) {
        for (const dds::EndpointStatus& endpoint : *endpoints) {
            for (const auto& [name, value, loss] : endpoint.counters)
                lines.add(endpoint.ros_name, loss.empty() ? 0 : value, loss);
            if (!endpoint.refusal.empty())
                lines.text += fmt::format("{}: the last refusal: {}\n", endpoint.ros_name, endpoint.refusal);
        }
    }
    return lines.text;
}

std::string list_losses(const TaskStats& task) {
    if (task.stage && !task.stage->leader.empty())
        return fmt::format("{}: runs in one pass with '{}', and has its figures\n", task.name, task.stage->leader);
    LossLines lines;
    lines.add(task.name, task.failures, "runs failed, the first with: " + task.first_failure);
    lines.add(task.name, task.skipped, "runs skipped for an invalid input or a lost device");
    lines.add(task.name, task.replaced_sends, "sends were replaced by a later one of the same run");
    lines.add(task.name, task.nan_sends, "writes had a NaN, and so were invalid");
    lines.add(task.name, task.refused_sends, "sends were beyond a run's burst, or did not fit their raw port");
    lines.add(task.name, task.stale_reads, "runs found an input too old");
    lines.add(task.name, task.log_lines_lost, "log lines came too fast to be printed");
    const StageStats stage = task.stage.value_or(StageStats{});
    lines.add(task.name, stage.unarmed, "samples found the stage not armed");
    lines.add(task.name, stage.abandoned, "samples were abandoned on the device");
    lines.add(task.name, stage.fallbacks, "results came from the fallback");
    lines.add(task.name, stage.staged, "samples were copied through pinned staging");
    return lines.text;
}

/// A line for each loss that the tables have no column for, and only if it happened.
std::string list_losses(const Stats& stats) {
    LossLines lines;
    for (const ChannelStats& channel : stats.channels) lines.text += list_losses(channel);
    for (const RouteStats& route : stats.routes) {
        lines.add(route.name, route.overflows, "frames found the route's queue full");
        lines.add(route.name, route.expired, "frames grew too old, or still waited at the stop");
        lines.add(route.name, route.failed, "frames refused by the bus");
    }
    for (const TaskStats& task : stats.tasks) lines.text += list_losses(task);
    for (const ChainStats& chain : stats.chains) {
        lines.add("chain " + chain.name, chain.superseded, "samples superseded");
        lines.add("chain " + chain.name, chain.dropped, "samples dropped");
        lines.add("chain " + chain.name, chain.abandoned, "samples abandoned");
    }
    for (const StoreStats& store : stats.stores) lines.add(store.name, store.failures, "values could not be stored");
    for (const ServiceStats& service : stats.services) {
        for (const auto& [name, value, loss] : service.counters)
            lines.add(service.name, loss.empty() ? 0 : value, loss);
    }
    lines.add("modes", stats.modes_overruled, "switches were overruled");
    lines.add("watchdog", stats.watchdog_alarms, "alarms");
    for (const auto& [thread, faults] : stats.page_faults)
        lines.add(thread, stats.realtime ? faults : 0, "page faults");
    lines.add("pool", stats.pool.refused, "jobs refused");
    lines.add("pool", stats.pool.failed, "jobs failed, or still delayed at the stop");
    for (const TopicStats& topic : stats.topics) {
        lines.add(topic.name, topic.not_exported, "samples not exported");
        if (!topic.imported) continue;
        if (topic.imported->received == 0) lines.text += topic.name + ": never received\n";
        if (topic.imported->is_over_dds) continue;
        lines.add(topic.name, topic.imported->lost, "samples lost in iceoryx's queue");
        lines.add(topic.name, topic.imported->refused, "samples refused");
        lines.add(topic.name, topic.imported->timeouts, "timeouts");
        lines.add(topic.name, topic.imported->future_stamps, "samples were stamped in the future");
    }
    if (stats.dds) lines.text += list_losses(*stats.dds);
    return lines.text.empty() ? lines.text : "\n" + lines.text;
}

}  // namespace

std::string to_table(const Stats& stats) {
    using Summary = monitor::LatencySummary;
    const char* real_mode = stats.realtime ? "in real time" : "without realtime rights";
    const char* mode = stats.virtual_time ? "in virtual time, where each task takes exactly its budget" : real_mode;

    const auto judged = [&](std::uint64_t count) { return stats.judges_deadlines ? std::to_string(count) : "-"; };
    Table channels{"channel", "interface", "received", "sent", "dropped"};
    for (const auto& row : stats.channels) channels.add(row.name, row.interface, row.received, row.sent, row.dropped);
    Table routes{"route", "forwarded", "limited", "dropped", "latency p50", "p99", "max"};
    for (const auto& row : stats.routes) {
        routes.add(row.name, row.forwarded, row.limited, row.dropped(), shown(row.latency, &Summary::p50),
                   shown(row.latency, &Summary::p99), shown(row.latency, &Summary::max));
    }
    Table gpus{"gpu", "backend", "pool used"};
    for (const auto& row : stats.gpus) gpus.add(row.name, row.backend, format_size(row.pool_used));
    Table tasks{"task", "runs", "dropped", "late", "over budget", "p50", "p99", "max"};
    for (const auto& row : stats.tasks) {
        tasks.add(row.name, row.runs, row.dropped, judged(row.deadline_misses), judged(row.budget_overruns),
                  shown(row.run_time, &Summary::p50), shown(row.run_time, &Summary::p99),
                  shown(row.run_time, &Summary::max));
    }
    Table chains{"chain", "count", "late", "latency p50", "p99", "max"};
    for (const auto& row : stats.chains) {
        chains.add(row.name, row.latency.count, judged(row.deadline_misses), shown(row.latency, &Summary::p50),
                   shown(row.latency, &Summary::p99), shown(row.latency, &Summary::max));
    }
    Table spins{"spinning for", "samples", "caught", "cpu time"};
    for (const auto& row : stats.spins) spins.add(row.name, row.samples, row.caught, format_duration(row.time));
    Table faults{"fault", "code", "occurrences", "status"};
    for (const auto& row : stats.faults) {
        if (row.occurrences > 0)
            faults.add(row.name, fmt::format("0x{:06X}", row.code), unsigned{row.occurrences},
                       can::fault_status::text_of(row.status));
    }
    const std::string last_mode = stats.mode.empty() ? "" : fmt::format(", and ended in the mode '{}'", stats.mode);
    return fmt::format("\n{} ran for {} {}{}\n", stats.system, format_duration(stats.elapsed), mode, last_mode) +
           channels.text() + routes.text() + gpus.text() + tasks.text() + chains.text() + spins.text() + faults.text() +
           list_losses(stats);
}

}  // namespace executor::runtime
