#pragma once

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "can/codec/decoder.hpp"
#include "src/support/text.hpp"

/// How times, ids and values are printed. Inline, since a decoder spends most of its time here.
/// Threads: any. Realtime: unsafe.
namespace executor::ctl {

/// A double is written with the fewest digits that read back the same.
template <class Number>
void append_number(std::string& text, Number number) {
    std::array<char, 32> digits;
    const char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
    text.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

inline void append_value(std::string& text, const can::dbc::Value& value) {
    std::visit([&](auto number) { append_number(text, number); }, value);
}

inline void append_time(std::string& text, Time time) {
    const auto micros = time.time_since_epoch() / std::chrono::microseconds{1};
    append_number(text, micros / 1'000'000);
    append_number(text, micros % 1'000'000 + 1'000'000);
    text[text.size() - 7] = '.';  // in place of the 1 that kept the zeros
}

/// A spreadsheet would run a text that starts like a formula. A lone dash, the usual unit of a plain number, is none.
[[nodiscard]] inline std::string csv_field(std::string_view text) {
    const std::string_view word = trim(text);
    const bool is_formula = word.size() > 1 && std::string_view{"=+-@"}.find(word[0]) != std::string_view::npos;
    if (!is_formula && text.find_first_of(",;\t\"\r\n") == std::string_view::npos) return std::string{text};
    std::string field = is_formula ? "\"'" : "\"";
    for (const char c : text) field.append(c == '"' ? 2 : 1, c);
    return field + '"';
}

[[nodiscard]] inline std::string time_text(Time time) {
    std::string text;
    append_time(text, time);
    return text;
}

/// As in a log: three hex digits, or eight for 29 bits.
[[nodiscard]] inline std::string id_text(std::uint32_t id, bool extended) {
    return fmt::format("{:0{}X}", id, extended ? 8 : 3);
}

/// For people, with no digits that come only from rounding.
[[nodiscard]] inline std::string value_text(const can::dbc::Value& value) {
    if (const auto* scaled = std::get_if<double>(&value)) return fmt::format("{:.12g}", *scaled);
    std::string text;
    append_value(text, value);
    return text;
}

template <class Number>
[[nodiscard]] Number number_of(const can::dbc::Value& value) {
    return std::visit([](auto number) { return static_cast<Number>(number); }, value);
}

/// JSON has no NaN and no infinity.
[[nodiscard]] inline std::string value_json(const std::optional<can::dbc::Value>& value) {
    if (!value || !std::isfinite(number_of<double>(*value))) return "null";
    std::string text;
    append_value(text, *value);
    return text;
}

}  // namespace executor::ctl
