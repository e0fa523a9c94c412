#include "can/codec/log/dates.hpp"

#include "can/codec/log/fields.hpp"

namespace executor::can::logs {
namespace {

using namespace std::chrono_literals;

std::optional<Duration> parse_time_of_day(std::string_view text) noexcept {
    const auto hours = parse_unsigned(take_until(text, ':'), 10, 23);
    const auto minutes = parse_unsigned(take_until(text, ':'), 10, 59);
    const auto seconds = parse_time<std::chrono::seconds>(text);
    if (!hours || !minutes || !seconds || *seconds < 0s || *seconds >= 61s) return std::nullopt;
    return *hours * 1h + *minutes * 1min + *seconds;
}

/// Zero if it is none.
unsigned month_named(std::string_view name) noexcept {
    // März comes in UTF-8 and in cp1252.
    constexpr std::array<std::string_view, 12> months{
        "jan", "feb",    "mar mrz m\xC3\xA4r m\xE4r", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt",
        "nov", "dec dez"};
    for (unsigned month = 0; month < months.size(); ++month) {
        for (Fields spellings{months[month]}; !spellings.at_end();) {
            const std::string_view spelling = spellings.next();
            if (is_word(name.substr(0, spelling.size()), spelling)) return month + 1;
        }
    }
    return 0;
}

}  // namespace

std::optional<Time> start_of_day(unsigned year, unsigned month, unsigned day) noexcept {
    if (year < 1970 || year > 2106 || month > 12 || day > 31) return std::nullopt;
    const auto date = std::chrono::year{static_cast<int>(year)} / std::chrono::month{month} / std::chrono::day{day};
    if (!date.ok()) return std::nullopt;
    return Time{std::chrono::sys_days{date}.time_since_epoch()};
}

std::optional<Time> parse_iso_date(std::string_view text) noexcept {
    const auto number_before = [&](char separator) {
        return parse_unsigned(take_until(text, separator), 10).value_or(0);
    };
    const unsigned year = number_before('-');
    const unsigned month = number_before('-');
    const auto day = start_of_day(year, month, number_before(' '));
    const auto time = parse_time_of_day(text);
    return day && time ? std::optional{*day + *time} : std::nullopt;
}

std::optional<Time> parse_asc_date(std::string_view text) noexcept {
    Fields fields{text};
    std::string_view month;
    std::string_view day;
    while (!fields.at_end() && fields.peek().find(':') == std::string_view::npos)
        month = std::exchange(day, fields.next());
    auto time = parse_time_of_day(fields.next());
    if (!time) return std::nullopt;
    const bool is_morning = is_word(fields.peek(), "am");
    if (is_morning || is_word(fields.peek(), "pm")) {
        fields.next();
        if (*time < 13h) time = *time % 12h + (is_morning ? 0h : 12h);
    }
    const auto start = start_of_day(parse_unsigned(fields.next(), 10).value_or(0), month_named(month),
                                    parse_unsigned(day, 10).value_or(0));
    return start ? std::optional{*start + *time} : std::nullopt;
}

}  // namespace executor::can::logs
