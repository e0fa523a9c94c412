#include "src/recording/flight_log.hpp"

#include <fmt/core.h>

#include <charconv>

#include "can/codec/log/fields.hpp"
#include "can/codec/log/log_file.hpp"
#include "can/codec/log/text_parser.hpp"
#include "src/support/text.hpp"

namespace executor::can {
namespace {

constexpr std::string_view flight_title = "# executor flight recording, format ";

class OpeningParser final : public logs::TextParser {
public:
    OpeningParser() : TextParser{"a flight recording must stay as it was written; this one is damaged"} {}

    FlightLog log;
    bool is_whole = false;

private:
    /// Returns true at the first frame.
    Result<bool> parse(std::string_view line, LogEntry& /*entry*/) override {
        if (!log.events.empty() && log.events.back().bytes.size() < log.events.back().size) {
            EXECUTOR_TRY(append_bytes(log.events.back(), line));
        } else if (!line.starts_with('#')) {
            return true;
        } else if (line.starts_with(flight_title)) {
            if (line.substr(flight_title.size()) != "1")
                return Error{"this release reads format 1", "use a later release of executor"};
        } else if (line.starts_with("# (")) {
            auto event = parse_event(line);
            EXECUTOR_TRY(event);
            log.events.push_back(std::move(*event));
        } else {
            EXECUTOR_TRY(parse_fact(trim(line.substr(1))));
        }
        return false;
    }

    Result<void> parse_fact(std::string_view text) {
        logs::Fields fields{text};
        const std::string_view key = fields.next();
        const std::string_view rest = trim(text.substr(key.size()));
        if (key == "system") log.system = rest;
        if (key == "reason") log.reason = rest;
        if (key == "settings") log.settings = rest;
        if (key == "hash") std::from_chars(rest.data(), rest.data() + rest.size(), log.hash, 16);
        if (key == "missing") log.missing = parse_number<std::uint64_t>(rest).value_or(1);
        if (key == "frames") is_whole = true;
        if (key == "channel") {
            const std::string channel{fields.next()};
            log.interfaces[channel] = fields.next();
        }
        if (key != "start" && key != "end") return {};
        const auto time = parse_seconds(rest);
        EXECUTOR_TRY(time);
        (key == "start" ? log.start : log.end) = Time{*time};
        return {};
    }
};

class ChangeParser final : public logs::TextParser {
public:
    ChangeParser()
        : TextParser{"a recorded change must stay as it was written; remove the line to replay without it"} {}

    std::vector<Event> events;

private:
    Result<bool> parse(std::string_view line, LogEntry& /*entry*/) override {
        const auto is_among = [&](std::string_view kind) { return line.find(kind) != std::string_view::npos; };
        if (!line.starts_with("# (") || !(is_among(") tune ") || is_among(") mode ") || is_among(") hold ")))
            return false;
        auto event = parse_event(line);
        EXECUTOR_TRY(event);
        events.push_back(std::move(*event));
        return false;
    }
};

}  // namespace

Result<std::vector<Event>> read_logged_changes(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) || !is_candump_log(path)) return std::vector<Event>{};
    auto source = logs::Source::open(path);
    EXECUTOR_TRY(source);
    ChangeParser parser;
    LogEntry unused;
    EXECUTOR_TRY(parser.next(*source, unused));
    return std::move(parser.events);
}

void add_setting(std::string& settings, std::string_view assignment) {
    settings += fmt::format("{}--set {}", settings.empty() ? "" : " ", assignment);
}

std::string opening_of(const FlightLog& log) {
    std::string text = fmt::format("{}1\n# system {}\n# hash {:016x}\n# reason {}\n", flight_title, log.system,
                                   log.hash, excerpt(log.reason, 1000));
    if (!log.settings.empty()) text += fmt::format("# settings {}\n", excerpt(log.settings, 1000));
    for (const auto& [channel, interface] : log.interfaces)
        text += fmt::format("# channel {} {}\n", channel, interface);
    text += fmt::format("# start {}\n# end {}\n", format_seconds(log.start.time_since_epoch()),
                        format_seconds(log.end.time_since_epoch()));
    if (log.missing > 0) text += fmt::format("# missing {}\n", log.missing);
    for (const Event& event : log.events) append_event(text, event);
    return text + "# frames\n";
}

Result<std::optional<FlightLog>> read_flight_log(const std::filesystem::path& path) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
    auto source = logs::Source::open(path);
    EXECUTOR_TRY(source);
    const auto first = source->peek(flight_title.size() + 3);
    EXECUTOR_TRY(first);
    if (!without_bom(*first).starts_with(flight_title)) return std::nullopt;

    OpeningParser parser;
    LogEntry unused;
    const auto has_frames = parser.next(*source, unused);
    EXECUTOR_TRY(has_frames);
    FlightLog& log = parser.log;
    log.has_frames = *has_frames;
    if (!parser.is_whole || log.end <= log.start || log.end - log.start > std::chrono::hours{48}) {
        return Error{fmt::format("{}: the flight recording's opening is not whole", parser.position(*source)),
                     "it needs its lines '# start', '# end' and '# frames'; copy the file again"};
    }
    return std::move(log);
}

}  // namespace executor::can
