#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>
#include <variant>

#include <executor/core/time.hpp>

namespace executor::runtime::detail {

/// Of a list, a curve or a map: its axes, and then its values, row by row.
using Numbers = std::span<const double>;
using FileBytes = std::span<const std::byte>;

using Value = std::variant<bool, std::uint32_t, std::int32_t, std::uint64_t, std::int64_t, double, Duration,
                           std::string_view, Numbers, FileBytes>;
using Values = std::span<const Value>;

/// What any value of a parameter must keep to.
struct ParameterRules {
    double min = -std::numeric_limits<double>::infinity();  ///< of a duration, in nanoseconds
    double max = std::numeric_limits<double>::infinity();
    std::size_t rows = 0;  ///< the points on each axis; a curve has only this one
    std::size_t columns = 0;
    bool is_live = false;
};

struct ParameterConfig {
    std::string_view name;
    Value value;
    ParameterRules rules{};
    std::string_view unit{};
};

/// An array, a Curve or a Map, each of which is nothing but its numbers.
template <class Table>
Table table_of(const Value& value) noexcept {
    Table table{};
    std::memcpy(static_cast<void*>(&table), std::get_if<Numbers>(&value)->data(), sizeof table);
    return table;
}

}  // namespace executor::runtime::detail
