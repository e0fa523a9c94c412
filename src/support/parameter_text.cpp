#include "src/support/parameter_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "src/support/text.hpp"

namespace executor {
namespace {

using runtime::detail::FileBytes;
using runtime::detail::Numbers;
using runtime::detail::ParameterRules;
using runtime::detail::Value;

std::string exact_duration(Duration duration) {
    for (const auto& [nanoseconds, unit] : {std::pair{1'000'000'000, "s"}, {1'000'000, "ms"}, {1'000, "us"}}) {
        if (duration.count() % nanoseconds == 0) return fmt::format("{}{}", duration.count() / nanoseconds, unit);
    }
    return fmt::format("{}ns", duration.count());
}

std::string format_numbers(Numbers numbers, const ParameterRules& rules) {
    const auto take = [&](std::size_t count) {
        return fmt::format("[{}]", fmt::join(std::exchange(numbers, numbers.subspan(count)).first(count), ", "));
    };
    if (rules.rows == 0) return take(numbers.size());
    const std::string first_axis = take(rules.rows);
    if (rules.columns == 0) return fmt::format("{{at: {}, values: {}}}", first_axis, take(rules.rows));
    const std::string second_axis = take(rules.columns);
    std::vector<std::string> rows;
    while (!numbers.empty()) rows.push_back(take(rules.columns));
    return fmt::format("{{rows: {}, columns: {}, values: [{}]}}", first_axis, second_axis, fmt::join(rows, ", "));
}

/// An axis that is not named stays, and numbers with no name are the values.
Result<OwnedValue> parse_numbers(std::string_view text, Numbers present, const ParameterRules& rules) {
    const Error misfit{"", "give as many numbers as in " + excerpt(format_numbers(present, rules), 200)};
    struct Part {
        std::string_view name;
        std::size_t next, end;
        bool is_given = false;
    };
    const std::size_t axes = rules.rows + rules.columns;
    std::array parts{Part{rules.columns == 0 ? "at:" : "rows:", 0, rules.rows}, Part{"columns:", rules.rows, axes},
                     Part{"values:", axes, present.size()}};
    std::vector<double> numbers{present.begin(), present.end()};
    constexpr std::string_view separators = " \t,[]{}";
    auto* part = &parts.back();
    while (!(text = text.substr(std::min(text.find_first_not_of(separators), text.size()))).empty()) {
        std::size_t length = std::min(text.find_first_of(separators), text.size());
        if (const std::size_t colon = text.substr(0, length).find(':'); colon != std::string_view::npos)
            length = colon + 1;
        const std::string_view word = std::exchange(text, text.substr(length)).substr(0, length);
        if (word.ends_with(':')) {
            part = std::ranges::find(parts, word, &Part::name);
            if (part == parts.end()) return misfit;
        } else if (const auto number = parse_typed_number<double>(word); !number || !std::isfinite(*number)) {
            return Error{"", fmt::format("'{}' is no number", excerpt(word))};
        } else if (part->next == part->end) {
            return misfit;
        } else {
            numbers[part->next++] = *number;
        }
        part->is_given = true;
    }
    const auto lacks_some = [](const Part& each) { return each.is_given && each.next != each.end; };
    if (std::ranges::any_of(parts, lacks_some) || std::ranges::none_of(parts, &Part::is_given)) return misfit;
    return OwnedValue::of_numbers(std::move(numbers));
}

template <class T>
Result<OwnedValue> parse_as(const T& present, std::string_view text, const ParameterRules& rules) {
    if constexpr (std::is_same_v<T, std::string_view>) {
        return OwnedValue::of_text(text);
    } else if constexpr (std::is_same_v<T, Numbers>) {
        return parse_numbers(text, present, rules);
    } else if constexpr (std::is_same_v<T, FileBytes>) {
        return Error{"", "a file is part of the program; change it, and build again"};
    } else if constexpr (std::is_same_v<T, bool>) {
        if (text != "true" && text != "false") return Error{"", "give true or false"};
        return OwnedValue{text == "true"};
    } else if constexpr (std::is_same_v<T, Duration>) {
        const auto duration = parse_duration(text);
        EXECUTOR_TRY(duration);
        return OwnedValue{*duration};
    } else if (const auto number = parse_typed_number<T>(text); number && std::isfinite(*number)) {
        return OwnedValue{*number};
    } else if constexpr (std::is_integral_v<T>) {
        return Error{"", fmt::format("give a whole number from {} to {}", std::numeric_limits<T>::min(),
                                     std::numeric_limits<T>::max())};
    } else {
        return Error{"", "give a number such as 0.5"};
    }
}

}  // namespace

OwnedValue OwnedValue::of_text(std::string_view text) {
    const auto copy = std::make_shared<const std::string>(text);
    return {std::string_view{*copy}, copy};
}

OwnedValue OwnedValue::of_numbers(std::vector<double> numbers) {
    const auto copy = std::make_shared<const std::vector<double>>(std::move(numbers));
    return {Numbers{*copy}, copy};
}

Result<OwnedValue> parse_parameter(std::string_view text, const Value& present, const ParameterRules& rules) {
    auto parsed = std::visit([&](const auto& value) { return parse_as(value, text, rules); }, present);
    EXECUTOR_TRY(parsed);
    EXECUTOR_TRY(check_parameter(parsed->value, rules));
    return parsed;
}

Result<void> check_parameter(const Value& value, const ParameterRules& rules) {
    const auto is_within = [&](double number) { return rules.min <= number && number <= rules.max; };
    const auto fits = [&]<class T>(const T& each) {
        if constexpr (std::is_same_v<T, Numbers>) {
            return std::ranges::all_of(each.subspan(rules.rows + rules.columns), is_within);
        } else if constexpr (std::is_same_v<T, Duration>) {
            return is_within(static_cast<double>(each.count()));
        } else if constexpr (std::is_arithmetic_v<T>) {
            return is_within(static_cast<double>(each));
        } else {
            return true;
        }
    };
    if (!std::visit(fits, value)) return Error{"", "it is out of range; give a value " + format_range(value, rules)};
    const auto rises = [](Numbers axis) {
        return std::ranges::adjacent_find(axis, std::greater_equal{}) == axis.end();
    };
    const auto* numbers = std::get_if<Numbers>(&value);
    if (numbers == nullptr || (rises(numbers->first(rules.rows)) && rises(numbers->subspan(rules.rows, rules.columns))))
        return {};
    return Error{"", "each point of an axis must be above the one before"};
}

std::string format_parameter(const Value& value, const ParameterRules& rules) {
    const auto format = [&]<class T>(const T& each) -> std::string {
        if constexpr (std::is_same_v<T, Numbers>) {
            return format_numbers(each, rules);
        } else if constexpr (std::is_same_v<T, FileBytes>) {
            return "a file of " + format_size(each.size());
        } else if constexpr (std::is_same_v<T, Duration>) {
            return exact_duration(each);
        } else {
            return fmt::to_string(each);
        }
    };
    return std::visit(format, value);
}

std::string format_range(const Value& value, const ParameterRules& rules) {
    const auto limit = [&](const char* word, double number) -> std::string {
        if (!std::isfinite(number)) return {};
        if (std::holds_alternative<Duration>(value)) return word + exact_duration(Duration{std::llround(number)});
        return word + fmt::to_string(number);
    };
    return std::string{
        trim(limit("from ", rules.min) + limit(std::isfinite(rules.min) ? " to " : "up to ", rules.max))};
}

}  // namespace executor
