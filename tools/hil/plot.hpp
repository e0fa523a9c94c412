#pragma once

#include <deque>
#include <vector>

#include "tools/chart/chart.hpp"
#include "tools/hil/rig.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// A value over a scenario's time, in bounded memory. Threads: one.
struct Plot {
    /// One that is older than the last is left out.
    void add(Duration time, double value);

    chart::Chart chart;
    Duration longest_gap = Duration::max();  ///< that a line is drawn across
    bool is_shown = true;                    ///< or else it keeps nothing
};

/// The plots of a scenario's page. Each stays where it is. Threads: one.
class Plots {
public:
    explicit Plots(bool are_shown) : are_shown_{are_shown} {}

    /// That on which an expectation is marked. The signals that it is about are followed.
    Plot& of(const Expectation& expectation, int line);
    /// That of a counter or a field.
    Plot& of(const std::string& name);
    /// show() fills it from now on.
    Plot& follow(const SignalRef& signal);
    /// The same for up to a dozen signals, in all.
    void follow_stimulus(const SignalRef& signal);
    /// In the order of time.
    void show(const BusFrame& seen);

    [[nodiscard]] std::vector<chart::Chart> take();

private:
    Plot& add(Plot plot);

    bool are_shown_;
    std::deque<Plot> plots_;
    std::vector<std::pair<SignalRef, Plot*>> followed_;
    std::size_t stimuli_ = 0;
};

}  // namespace executor::hil
