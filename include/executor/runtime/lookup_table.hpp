#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

/// Parameters that are looked up. Between two points the value changes evenly, and beyond an axis it is that of the
/// axis's end. A NaN gives a NaN. Threads: any. Realtime: safe.
namespace executor {
namespace detail {

/// A place on an axis: after point `index`, by `share` of the way to the next.
struct AxisPlace {
    std::size_t index;
    double share;
};

/// Unlike std::lerp, it passes a NaN on.
inline double between(double from, double to, double share) noexcept { return (1 - share) * from + share * to; }

template <std::size_t Points>
AxisPlace place_on(const std::array<double, Points>& axis, double x) noexcept {
    const auto index =
        static_cast<std::size_t>(std::upper_bound(axis.begin() + 1, axis.end() - 1, x) - axis.begin()) - 1;
    return {index, std::clamp((x - axis[index]) / (axis[index + 1] - axis[index]), 0.0, 1.0)};
}

template <std::size_t Points>
double value_at(const std::array<double, Points>& values, AxisPlace place) noexcept {
    return between(values[place.index], values[place.index + 1], place.share);
}

}  // namespace detail

template <std::size_t Points>
struct Curve {
    std::array<double, Points> at;
    std::array<double, Points> values;

    [[nodiscard]] double operator()(double x) const noexcept {
        return detail::value_at(values, detail::place_on(at, x));
    }
};

template <std::size_t Rows, std::size_t Columns>
struct Map {
    std::array<double, Rows> rows;
    std::array<double, Columns> columns;
    std::array<std::array<double, Columns>, Rows> values;

    [[nodiscard]] double operator()(double row, double column) const noexcept {
        const auto [index, share] = detail::place_on(rows, row);
        const detail::AxisPlace across = detail::place_on(columns, column);
        return detail::between(detail::value_at(values[index], across), detail::value_at(values[index + 1], across),
                               share);
    }
};

}  // namespace executor
