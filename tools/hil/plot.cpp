#include "tools/hil/plot.hpp"

#include <cmath>
#include <span>

#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

constexpr int plot_columns = 1500;
constexpr std::size_t most_plot_points = std::size_t{8} * plot_columns;

/// Of each column: the first point, the lowest, the highest and the last.
std::vector<Plot::Point> thinned(std::span<const Plot::Point> rest) {
    const Duration width = rest.back().time / plot_columns + Duration{1};
    std::vector<Plot::Point> kept;
    while (!rest.empty()) {
        const auto column_of = [&](const Plot::Point& point) { return point.time / width; };
        const std::span column{rest.begin(), std::ranges::upper_bound(rest, column_of(rest[0]), {}, column_of)};
        const auto [lowest, highest] = std::ranges::minmax_element(column, {}, &Plot::Point::value);
        bool has_gap = false;
        for (auto point = column.begin(); point != column.end(); ++point) {
            has_gap = has_gap || point->follows_gap;
            if (point == column.begin() || point == lowest || point == highest || point + 1 == column.end())
                kept.push_back({point->time, point->value, std::exchange(has_gap, false)});
        }
        rest = rest.subspan(column.size());
    }
    return kept;
}

}  // namespace

void Plot::add(Duration time, double value) {
    if (!std::isfinite(value)) return;
    if (points.size() == most_plot_points) points = thinned(points);
    points.push_back({time, value, points.empty() || time - points.back().time > longest_gap});
}

Plot plot_for(const SignalRef& signal) {
    Plot plot{signal.name, signal.signal->unit};
    for (const can::dbc::Choice& choice : signal.signal->choices)
        plot.labels[physical_of(*signal.signal, static_cast<std::uint64_t>(choice.raw))] = choice.label;
    if (const Duration cycle = signal.of.message->cycle_time; cycle > Duration::zero() && !signal.signal->multiplexor)
        plot.longest_gap = 5 * cycle / 2;
    return plot;
}

Plot plot_for(const Expectation& expectation, int line) {
    const Condition& condition = expectation.condition;
    if (condition.signal) return plot_for(*condition.signal);
    if (!condition.message) return {.title = condition.counter, .is_dots = true};
    const auto dots = [&](const char* what, const char* unit, std::map<double, std::string> labels) {
        return Plot{fmt::format("{} {} (line {})", what, condition.message->name, line), unit, std::move(labels), true};
    };
    if (expectation.kind == Expectation::Kind::period) return dots("period of", "ms", {});
    if (expectation.kind == Expectation::Kind::latency) return dots("latency to", "ms", {});
    if (expectation.kind == Expectation::Kind::protection)
        return dots("protection of", "", {{0, "wrong"}, {1, "sound"}});
    return dots("frames of", "", {{1, "sent"}});
}

}  // namespace executor::hil
