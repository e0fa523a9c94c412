#include "src/recording/event.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "can/codec/log/fields.hpp"
#include "src/support/text.hpp"

namespace executor::can {
namespace {

constexpr std::array<std::string_view, 11> event_names{"link",    "slow", "late", "fail", "log",     "sample",
                                                       "invalid", "tune", "mode", "hold", "switched"};
constexpr std::array<std::string_view, 4> link_names{"up", "off", "down", "unplugged"};
constexpr std::size_t bytes_in_a_line = 256;

template <class Enum, std::size_t Count>
Result<Enum> parse_name(const std::array<std::string_view, Count>& names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) return Error{fmt::format("'{}' has no meaning here", excerpt(name, 20))};
    return static_cast<Enum>(found - names.begin());
}

Result<void> parse_details(logs::Fields& fields, Event& event) {
    if (event.kind == Event::Kind::link) {
        const auto link = parse_name<Link>(link_names, fields.next());
        EXECUTOR_TRY(link);
        event.link = *link;
    } else if (event.kind == Event::Kind::slow || event.kind == Event::Kind::late) {
        const auto length = parse_seconds(fields.next());
        EXECUTOR_TRY(length);
        if (*length > std::chrono::hours{24}) return Error{"no run takes more than a day"};
        event.length = *length;
    } else if (event.kind == Event::Kind::tune) {
        while (!fields.at_end()) event.text.append(event.text.empty() ? "" : " ").append(fields.next());
    } else if (event.kind == Event::Kind::sample || event.kind == Event::Kind::invalid) {
        for (Time* time : {&event.first_frame, &event.last_frame}) {
            const auto seconds = parse_seconds(fields.next());
            EXECUTOR_TRY(seconds);
            *time = Time{*seconds};
        }
        const auto size = event.kind == Event::Kind::sample ? parse_number<std::size_t>(fields.next()) : 0;
        if (!size) return Error{"its size is no number"};
        event.size = *size;
    }
    return fields.at_end() ? Result<void>{} : Error{"it goes on after the event"};
}

}  // namespace

std::string format_seconds(Duration duration) {
    const auto micros = std::chrono::floor<std::chrono::microseconds>(std::max(duration, Duration::zero())).count();
    return fmt::format("{}.{:06}", micros / 1'000'000, micros % 1'000'000);
}

Result<Duration> parse_seconds(std::string_view text) {
    const auto seconds = logs::parse_time<std::chrono::seconds>(text);
    if (seconds && *seconds >= Duration::zero() && *seconds <= longest_wait) return *seconds;
    return Error{fmt::format("'{}' is no time in seconds", excerpt(text, 30))};
}

void append_event(std::string& text, const Event& event) {
    using enum Event::Kind;
    text += fmt::format("# ({}) {} {}", format_seconds(event.time.time_since_epoch()),
                        event_names[static_cast<std::size_t>(event.kind)], event.name);
    if (event.kind == link) text += fmt::format(" {}", link_names[static_cast<std::size_t>(event.link)]);
    if (event.kind == tune) text += " " + event.text;
    if (event.kind == slow || event.kind == late) text += fmt::format(" {}", format_seconds(event.length));
    if (event.kind == sample || event.kind == invalid) {
        for (const Time time : {event.first_frame, event.last_frame})
            text += fmt::format(" {}", format_seconds(time.time_since_epoch()));
    }
    if (event.kind == sample) text += fmt::format(" {}", event.bytes.size());
    for (std::size_t i = 0; i < event.bytes.size(); ++i) {
        if (i % bytes_in_a_line == 0) text += "\n# ";
        logs::append_hex(text, static_cast<std::uint8_t>(event.bytes[i]));
    }
    text += '\n';
}

Result<Event> parse_event(std::string_view line) {
    logs::Fields fields{line.substr(1)};
    const std::string_view stamp = fields.next();
    if (!stamp.starts_with('(') || !stamp.ends_with(')')) return Error{"it has no time such as (12.000100)"};
    const auto time = parse_seconds(stamp.substr(1, stamp.size() - 2));
    EXECUTOR_TRY(time);
    const auto kind = parse_name<Event::Kind>(event_names, fields.next());
    EXECUTOR_TRY(kind);
    Event event{.time = Time{*time}, .kind = *kind, .name = std::string{fields.next()}};
    EXECUTOR_TRY(parse_details(fields, event));
    return event;
}

Result<void> append_bytes(Event& event, std::string_view line) {
    const std::string_view digits = line.starts_with('#') ? trim(line.substr(1)) : "?";
    const auto is_digit = [](char c) { return logs::digit_value(c) < 16; };
    if (digits.size() % 2 != 0 || event.bytes.size() + digits.size() / 2 > event.size ||
        !std::ranges::all_of(digits, is_digit)) {
        return Error{fmt::format("the sample above lacks {} bytes", event.size - event.bytes.size())};
    }
    for (std::size_t i = 0; i < digits.size(); i += 2)
        event.bytes += static_cast<char>(logs::digit_value(digits[i]) << 4U | logs::digit_value(digits[i + 1]));
    return {};
}

}  // namespace executor::can
