#include "src/support/table.hpp"
#include "tools/ctl/stats.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

std::string in_milliseconds(Duration duration) {
    std::string text;
    append_number(text, static_cast<double>(duration.count()) / 1e6);
    return text;
}

std::string load_text(const InterfaceStats& bus) {
    if (!bus.load) return {};
    const std::string data = bus.fd_frames > 0 ? fmt::format(" and {} kbit/s", bus.bitrate.data / 1000) : "";
    return fmt::format("load at most {:.1f} %, and {:.1f} % in the busiest second, at {} kbit/s{}{}\n", *bus.load * 100,
                       bus.peak_load * 100, bus.bitrate.nominal / 1000, data,
                       bus.has_assumed_bitrate ? " (assumed; see --bitrate)" : "");
}

std::string id_table(const InterfaceStats& bus, Time start) {
    Table table{"id",    "message", "frames", "period",   "jitter", "longest",
                "after", "gaps",    "lost",   "repeated", "late",   "corrupt"};
    bool has_messages = false;
    bool has_protections = false;
    for (const IdStats& id : bus.ids) {
        const auto& [counter, corrupt, method, unjudged] = id.protection;
        has_messages = has_messages || !id.message.empty();
        has_protections = has_protections || counter || corrupt;
        const Periods::Summary periods = id.periods.value_or(Periods::Summary{});
        const ProtectionAudit::Counter faults = counter.value_or(ProtectionAudit::Counter{});
        const auto time = [&](Duration duration) { return id.periods ? format_duration(duration) : "-"; };
        const auto count = [](bool is_known, std::uint64_t number) { return is_known ? std::to_string(number) : "-"; };
        const std::chrono::duration<double> after = periods.longest_from - start;
        table.add(id.id, excerpt(id.message, 32), id.count, time(periods.period), time(periods.jitter),
                  time(periods.longest), id.periods ? fmt::format("{:.3f} s", after.count()) : "-",
                  count(id.periods.has_value(), periods.gaps), count(counter.has_value(), faults.lost),
                  count(counter.has_value(), faults.repeated), count(counter.has_value(), faults.late),
                  count(corrupt.has_value(), corrupt.value_or(0)));
    }
    if (!has_messages) table.fit(0, {"message"});
    if (!has_protections) table.fit(0, {"lost", "repeated", "late", "corrupt"});
    return table.text();
}

std::string id_notes(const InterfaceStats& bus) {
    std::string notes;
    std::map<std::string, std::size_t> methods;
    for (const IdStats& id : bus.ids) {
        if (!id.protection.method.empty()) ++methods[id.protection.method];
        if (id.silent_at_end > Duration::zero())
            notes += fmt::format("{} is silent for the last {}\n", id.id, format_duration(id.silent_at_end));
        if (!id.protection.unjudged.empty())
            notes +=
                fmt::format("{} is not judged by {}: no known rule fits\n", id.id, excerpt(id.protection.unjudged));
    }
    for (const auto& [method, ids] : methods)
        notes += fmt::format("the checksums of {} ids follow {{method: {}}}\n", ids, method);
    if (bus.out_of_order > 0)
        notes += fmt::format("{} frames are stamped before the last one of their id\n", bus.out_of_order);
    return notes.empty() ? notes : '\n' + notes;
}

std::string id_json(const IdStats& id) {
    std::string text = fmt::format(R"("{}":{{"count":{},"first":{},"last":{})", id.id, id.count, time_text(id.first),
                                   time_text(id.last));
    if (!id.message.empty()) text += R"(,"message":)" + json_quoted(id.message);
    if (const auto& periods = id.periods) {
        text += fmt::format(
            R"(,"period_ms":{},"jitter_ms":{},"shortest_ms":{},"longest_ms":{},"longest_from":{},"gaps":{})",
            in_milliseconds(periods->period), in_milliseconds(periods->jitter), in_milliseconds(periods->shortest),
            in_milliseconds(periods->longest), time_text(periods->longest_from), periods->gaps);
    } else {
        text += R"(,"period_ms":null)";
    }
    const auto& [counter, corrupt, method, unjudged] = id.protection;
    if (counter)
        text += fmt::format(R"(,"lost":{},"repeated":{},"late":{})", counter->lost, counter->repeated, counter->late);
    if (corrupt) text += fmt::format(R"(,"corrupt":{})", *corrupt);
    if (!method.empty()) text += R"(,"method":)" + json_quoted(method);
    if (!unjudged.empty()) text += R"(,"not_judged":)" + json_quoted(unjudged);
    if (id.silent_at_end > Duration::zero()) text += R"(,"silent_at_end_ms":)" + in_milliseconds(id.silent_at_end);
    return text + '}';
}

}  // namespace

std::string stats_text(const LogStats& stats) {
    std::string text = fmt::format("{}, from {} to {}\n", format_duration(stats.last - stats.first),
                                   time_text(stats.first), time_text(stats.last));
    for (const InterfaceStats& bus : stats.interfaces) {
        text += fmt::format("\n{}: {} frames, {} ids, {} error frames\n", excerpt(bus.name), bus.frames, bus.ids.size(),
                            bus.error_frames);
        text += load_text(bus) + id_table(bus, stats.first) + id_notes(bus);
    }
    return text;
}

std::string stats_json(const LogStats& stats) {
    std::string text = "{";
    for (const InterfaceStats& bus : stats.interfaces) {
        const auto percent = [&](double share) { return bus.load ? fmt::format("{:.3f}", share * 100) : "null"; };
        text += fmt::format(R"({}{}:{{"frames":{},"error_frames":{},"out_of_order":{},"bitrate":{},"data_bitrate":{},)"
                            R"("bitrate_assumed":{},"load_percent":{},"peak_load_percent":{},"ids":{{)",
                            text.size() > 1 ? "," : "", json_quoted(bus.name), bus.frames, bus.error_frames,
                            bus.out_of_order, bus.bitrate.nominal, bus.bitrate.data, bus.has_assumed_bitrate,
                            percent(bus.load.value_or(0)), percent(bus.peak_load));
        for (const IdStats& id : bus.ids) text.append(&id == bus.ids.data() ? "" : ",").append(id_json(id));
        text += "}}";
    }
    return text + "}\n";
}

}  // namespace executor::ctl
