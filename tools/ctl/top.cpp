#include <fmt/format.h>

#include "can/service/fault_status.hpp"
#include "src/support/table.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/attachment.hpp"
#include "tools/ctl/live.hpp"
#include "tools/ctl/peer_notes.hpp"
#include "tools/ctl/screen.hpp"

namespace executor::ctl {
namespace {

double seconds_of(const Json& stats) { return stats.at("elapsed_us").get<double>() / 1e6; }

/// Adds to `now` what only the difference from `before` shows.
void add_rates(Json& now, const Json& before) {
    const double seconds = seconds_of(now) - seconds_of(before);
    const auto add = [&](const char* section, const char* counter, const char* key, double scale = 1) {
        for (const auto& item : now.at(section).items()) {
            const Json& count = item.value().at(counter);
            const Json& earlier = before.at(section).at(item.key()).at(counter);
            const Json rate =
                count.is_null() ? Json() : Json((count.get<double>() - earlier.get<double>()) * scale / seconds);
            item.value()[key] = rate;
        }
    };
    add("channels", "wire_time_us", "load", 1e-6);
    add("channels", "received", "received_per_s");
    add("channels", "sent", "sent_per_s");
    add("routes", "forwarded", "forwarded_per_s");
    add("tasks", "runs", "runs_per_s");
    add("topics", "written", "written_per_s");
    add("chains", "count", "count_per_s");
}

/// Of one entry in a section.
class Cells {
public:
    explicit Cells(const Json& row) : row_{row} {}

    [[nodiscard]] std::string text(const char* key) const {
        if (!row_.contains(key)) return "-";
        return row_[key].is_string() ? excerpt(row_[key].get<std::string>()) : row_[key].dump();
    }
    [[nodiscard]] std::uint64_t count(const char* key) const { return row_.value(key, std::uint64_t{0}); }
    [[nodiscard]] std::string rate(const char* key) const { return fmt::format("{:.1f}", row_.at(key).get<double>()); }
    [[nodiscard]] std::string time(const char* key) const {
        const std::chrono::duration<double, std::micro> micros{row_.at(key).get<double>()};
        return count("count") == 0 ? "-" : format_duration(std::chrono::round<Duration>(micros));
    }
    [[nodiscard]] Cells operator[](const char* key) const { return Cells{row_.at(key)}; }

private:
    const Json& row_;
};

std::string bus_tables(const Json& stats, std::size_t width) {
    Table channels{"channel", "interface", "state", "load", "received/s", "sent/s", "dropped", "timeouts", "errors"};
    for (const auto& item : stats.at("channels").items()) {
        const Cells row{item.value()};
        const Json& load = item.value().at("load");
        std::uint64_t timeouts = 0;
        for (const Json& input : item.value().at("inputs")) timeouts += Cells{input}.count("timeouts");
        channels.add(item.key(), row.text("interface"), row.text("state"),
                     load.is_null() ? "-" : fmt::format("{:.1f} %", 100 * load.get<double>()),
                     row.rate("received_per_s"), row.rate("sent_per_s"), row.text("dropped"), timeouts,
                     row.text("errors"));
    }
    Table routes{"route", "forwarded/s", "limited", "dropped", "latency p50", "p99", "max"};
    for (const auto& item : stats.at("routes").items()) {
        const Cells row{item.value()};
        routes.add(item.key(), row.rate("forwarded_per_s"), row.text("limited"),
                   row.count("overflows") + row.count("expired") + row.count("failed"), row["latency"].time("p50_us"),
                   row["latency"].time("p99_us"), row["latency"].time("max_us"));
    }
    return channels.fit(width, {"interface"}).text() + routes.fit(width, {"p99"}).text();
}

std::string task_tables(const Json& stats, std::size_t width) {
    Table tasks{"task",      "runs/s",    "queue",   "dropped", "late", "over budget",
                "delay p50", "delay p99", "run p50", "p99",     "max"};
    Table stages{"stage", "dispatch", "unarmed", "abandoned", "fallbacks"};
    std::string failures;
    for (const auto& item : stats.at("tasks").items()) {
        const Cells row{item.value()};
        tasks.add(item.key(), row.rate("runs_per_s"), row.text("waiting"), row.text("dropped"),
                  row.text("deadline_misses"), row.text("budget_overruns"), row["delay"].time("p50_us"),
                  row["delay"].time("p99_us"), row["run_time"].time("p50_us"), row["run_time"].time("p99_us"),
                  row["run_time"].time("max_us"));
        if (item.value().contains("dispatch"))
            stages.add(item.key(), row.text("dispatch"), row.text("unarmed"), row.text("abandoned"),
                       row.text("fallbacks"));
        if (item.value().contains("first_failure"))
            failures += fmt::format("\n{} has failed: {}\n", item.key(), row.text("first_failure"));
        if (const auto lost = item.value().value("replaced_sends", 0ULL) + item.value().value("nan_sends", 0ULL) +
                              item.value().value("refused_sends", 0ULL);
            lost > 0)
            failures += fmt::format("\n{}: {} sends were replaced or refused, or had a NaN\n", item.key(), lost);
    }
    Table chains{"chain", "count/s", "late", "latency p50", "p99", "max"};
    for (const auto& item : stats.at("chains").items()) {
        const Cells row{item.value()};
        chains.add(item.key(), row.rate("count_per_s"), row.text("deadline_misses"), row.time("p50_us"),
                   row.time("p99_us"), row.time("max_us"));
    }
    return tasks.fit(width, {"delay p50", "p99", "queue", "delay p99"}).text() + chains.text() + stages.text() +
           failures;
}

std::string service_tables(const Json& stats) {
    Table services{"service", "frames in", "frames out", "requests", "refusals", "overflows", "unsent"};
    const Json served = stats.value("services", Json::object());
    for (const auto& item : served.items()) {
        const Cells row{item.value()};
        services.add(item.key(), row.text("frames_in"), row.text("frames_out"), row.text("requests"),
                     row.text("refusals"), row.text("overflows"), row.text("unsent"));
    }
    Table faults{"fault", "occurrences", "status"};
    const Json known = stats.value("faults", Json::object());
    for (const auto& item : known.items()) {
        const Cells row{item.value()};
        if (row.count("occurrences") > 0)
            faults.add(item.key(), row.text("occurrences"),
                       can::fault_status::text_of(static_cast<std::uint8_t>(row.count("status"))));
    }
    return services.text() + faults.text();
}

std::string dds_tables(const Json& stats, std::size_t width) {
    if (!stats.contains("dds")) return {};
    const Json& dds = stats["dds"];
    Table publications{"published", "matched", "sent", "dropped", "unsent", "withheld"};
    Table subscriptions{"subscribed", "matched", "received", "lost", "limited", "refused", "late", "timeouts"};
    for (const Json& each : dds.at("publish")) {
        const Cells row{each};
        publications.add(row.text("name"), row.text("matched"), row.text("sent"), row.text("dropped"),
                         row.text("unsent"), row.text("withheld"));
    }
    for (const Json& each : dds.at("subscribe")) {
        const Cells row{each};
        subscriptions.add(row.text("name"), row.text("matched"), row.text("received"), row.text("lost"),
                          row.text("limited"), row.text("refused"), row.text("late"), row.text("timeouts"));
    }
    std::string notes;
    for (const PeerNote& note : notes_on_peers(dds)) notes += fmt::format("{}: {}\n", note.topic, note.text);
    return fmt::format("\nDDS on {} is {}{}\n", Cells{dds}.text("interface"), Cells{dds}.text("state"),
                       dds.at("secure") == true ? ", with security" : "") +
           publications.text() + subscriptions.fit(width, {"timeouts"}).text() + "\n" + notes;
}

std::string memory_tables(const Json& stats) {
    Table gpus{"gpu", "backend", "pool used", "of", "device"};
    for (const auto& item : stats.at("gpus").items()) {
        const Cells row{item.value()};
        gpus.add(item.key(), row.text("backend"), format_size(row.count("pool_used_bytes")),
                 format_size(row.count("pool_size_bytes")), row.text("device"));
    }
    Table topics{"topic", "written/s", "not exported", "lost", "free chunks"};
    for (const auto& item : stats.at("topics").items()) {
        const Cells row{item.value()};
        topics.add(item.key(), row.rate("written_per_s"), row.text("not_exported"), row.text("lost"),
                   row.text("free_chunks"));
    }
    Table stores{"stored", "writes", "failures"};
    const Json stored = stats.value("stores", Json::object());
    for (const auto& item : stored.items())
        stores.add(item.key(), Cells{item.value()}.text("writes"), Cells{item.value()}.text("failures"));
    const Cells pool{stats.at("pool")};
    std::string recording;
    if (stats.contains("recording")) {
        const Cells lost{stats.at("recording")};
        recording = fmt::format("\nrecording: {} frames, {} samples and {} log lines lost\n", lost.text("lost_frames"),
                                lost.text("lost_samples"), lost.text("lost_log_lines"));
    }
    return gpus.text() + topics.text() + stores.text() + recording +
           fmt::format("\npool: {} jobs waiting, {} refused, {} failed\n", pool.text("waiting"), pool.text("refused"),
                       pool.text("failed"));
}

std::string view_of(const Json& stats, std::size_t width) {
    const char* mode = stats.at("realtime") == true ? "in real time" : "without realtime rights";
    return fmt::format("{} has run for {:.0f} s {}{}\n", Cells{stats}.text("system"), seconds_of(stats),
                       stats.at("virtual_time") == true ? "in virtual time" : mode,
                       stats.contains("mode") ? ", and is in the mode " + Cells{stats}.text("mode") : "") +
           bus_tables(stats, width) + task_tables(stats, width) + service_tables(stats) + dds_tables(stats, width) +
           memory_tables(stats);
}

}  // namespace

Result<void> top(const LiveOptions& options, const Print& print) {
    auto attachment = Attachment::open(options.system);
    EXECUTOR_TRY(attachment);
    Json before = attachment->status.at("stats");
    std::optional<Screen> screen;
    if (options.redraws) screen.emplace();
    std::string page;
    for (std::uint64_t shown = 0; options.count == 0 || shown < options.count;) {
        if (screen && screen->read_keys()) EXECUTOR_TRY(print(screen->drawing_of(page)));
        if (screen && screen->has_quit()) break;
        const auto refreshed = attachment->refresh();
        EXECUTOR_TRY(refreshed);
        if (!*refreshed) break;
        Json& stats = attachment->status.at("stats");
        if (seconds_of(stats) - seconds_of(before) < (shown == 0 ? 0.15 : 0.95)) continue;
        add_rates(stats, before);
        page = options.json ? stats.dump() + "\n" : view_of(stats, screen ? Screen::width() : SIZE_MAX);
        EXECUTOR_TRY(print(screen ? screen->drawing_of(page) : (shown == 0 || options.json ? "" : "\n") + page));
        before = stats;
        ++shown;
    }
    return {};
}

}  // namespace executor::ctl
