#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// A value over a scenario's time, in bounded memory. Threads: one.
struct Plot {
    struct Point {
        Duration time;
        double value;
        bool follows_gap;  ///< so that no line leads to it
    };

    /// In the order of time. Once there are many, only those stay that show on a page.
    void add(Duration time, double value);

    std::string title;
    std::string unit{};
    std::map<double, std::string> labels{};
    bool is_dots = false;
    Duration longest_gap = Duration::max();  ///< that a line is drawn across
    std::vector<Point> points{};
};

/// The plot on which an expectation is marked, with no points yet. Threads: any.
[[nodiscard]] Plot plot_for(const Expectation& expectation, int line);
[[nodiscard]] Plot plot_for(const SignalRef& signal);

}  // namespace executor::hil
