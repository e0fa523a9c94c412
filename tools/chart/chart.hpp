#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <executor/core/time.hpp>

#include "src/core/result.hpp"

/// Charts over time that zoom together, for a page that works offline. Threads: one at a time. Realtime: unsafe.
namespace executor::chart {

/// A value that holds from each point to the next, in bounded memory.
class Curve {
public:
    static constexpr std::size_t most_points = 100'000;

    struct Point {
        Duration time;
        double value;  ///< NaN where there is none
    };

    /// Of values that do not hold.
    [[nodiscard]] static Curve of_dots() {
        Curve curve;
        curve.is_dots_ = true;
        return curve;
    }

    /// In the order of time, from 0. Past the limit, each interval of resolution() keeps its extremes and its last
    /// value.
    void add(Duration time, double value);
    /// No line leads from the last point to the next.
    void interrupt();

    [[nodiscard]] const std::vector<Point>& points() const noexcept { return points_; }
    [[nodiscard]] bool is_dots() const noexcept { return is_dots_; }
    /// Zero while every change is kept.
    [[nodiscard]] Duration resolution() const noexcept { return resolution_; }

private:
    void keep_extremes();

    std::vector<Point> points_;
    Duration resolution_{};
    bool is_dots_ = false;
};

struct Chart {
    std::string title;
    std::string unit{};
    std::map<double, std::string> labels{};
    Curve curve{};
};

/// A span or a moment that is drawn behind the curves.
struct Mark {
    enum class Kind : std::uint8_t { fault, window, failure, success };

    Kind kind{};
    Duration from{};
    Duration to{};
    std::string text{};
    std::string chart{};  ///< its title; empty for all
};

/// The styles and scripts, for a page's head. Fails if the chart library is not installed.
[[nodiscard]] Result<std::string> head_html();

/// Charts from `from` to `to` that share their zoom and their cursor. A page may have several such groups.
[[nodiscard]] std::string group_html(std::span<const Chart> charts, Duration from, Duration to,
                                     std::span<const Mark> marks = {});

}  // namespace executor::chart
