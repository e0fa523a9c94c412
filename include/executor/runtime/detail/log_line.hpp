#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <variant>

#include <executor/core/time.hpp>

/// What a task logs, unformatted. An ordinary thread makes the text.
namespace executor::runtime::detail {

/// Text that lasts as long as the program, since only its address is kept.
struct Literal {
    consteval Literal(const char* constant) noexcept : text{constant} {}

    const char* text;
};

struct LogLine {
    struct Text {
        std::uint8_t begin;
        std::uint8_t size;
    };
    using Value = std::variant<bool, char, std::int64_t, std::uint64_t, float, double, Duration, Text>;

    static constexpr std::size_t most_values = 8;

    template <class T>
    void add(const T& value) noexcept {
        if constexpr (std::is_enum_v<T>) {
            add(+static_cast<std::underlying_type_t<T>>(value));
        } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, char> || std::is_same_v<T, float>) {
            values[count++] = value;
        } else if constexpr (std::is_floating_point_v<T>) {
            values[count++] = static_cast<double>(value);
        } else if constexpr (std::is_integral_v<T>) {
            values[count++] = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value};
        } else if constexpr (std::is_convertible_v<const T&, Duration>) {
            values[count++] = Duration{value};
        } else {
            static_assert(std::is_convertible_v<const T&, std::string_view>,
                          "log() takes numbers, enums, durations and text");
            const std::size_t size = std::string_view{value}.copy(texts.data() + used, texts.size() - used);
            values[count++] = Text{used, static_cast<std::uint8_t>(size)};
            used = static_cast<std::uint8_t>(used + size);
        }
    }

    Time time{};
    const char* format = nullptr;
    std::array<Value, most_values> values{};
    std::array<char, 96> texts{};
    std::uint8_t count = 0;
    std::uint8_t used = 0;
};

/// How many of one task can wait.
inline constexpr std::size_t log_lines = 64;

class ILog {
public:
    virtual ~ILog() = default;
    virtual void write(const LogLine& line) noexcept = 0;
};

}  // namespace executor::runtime::detail
