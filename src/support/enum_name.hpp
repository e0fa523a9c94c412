#pragma once

#include <optional>
#include <string_view>

/// Tables that pair an enum's values with their names. Threads: any. Realtime: safe.
namespace executor {

template <class Enum>
struct EnumName {
    Enum value;
    std::string_view name;
};

template <class Table, class Enum>
[[nodiscard]] constexpr std::string_view name_in(const Table& table, Enum value) noexcept {
    for (const EnumName<Enum>& entry : table) {
        if (entry.value == value) return entry.name;
    }
    return "unknown";
}

template <class Table>
[[nodiscard]] constexpr auto value_in(const Table& table, std::string_view name) noexcept
    -> std::optional<decltype(table[0].value)> {
    for (const auto& entry : table) {
        if (entry.name == name) return entry.value;
    }
    return std::nullopt;
}

}  // namespace executor
