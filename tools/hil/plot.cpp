#include "tools/hil/plot.hpp"

#include "tools/hil/meter.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {

void Plot::add(Duration time, double value) {
    const auto& points = chart.curve.points();
    if (!is_shown || (!points.empty() && time < points.back().time)) return;
    if (!points.empty() && time - points.back().time > longest_gap) chart.curve.interrupt();
    chart.curve.add(time, value);
}

Plot& Plots::add(Plot plot) {
    const auto known = std::ranges::find(
        plots_, plot.chart.title, [](const Plot& each) -> auto& { return each.chart.title; });
    plot.is_shown = are_shown_;
    return known != plots_.end() ? *known : plots_.emplace_back(std::move(plot));
}

Plot& Plots::follow(const SignalRef& signal) {
    Plot plot{{signal.name, signal.signal->unit}};
    for (const can::dbc::Choice& choice : signal.signal->choices)
        plot.chart.labels[physical_of(*signal.signal, static_cast<std::uint64_t>(choice.raw))] = choice.label;
    if (const Duration cycle = signal.of.message->cycle_time; cycle > Duration::zero() && !signal.signal->multiplexor)
        plot.longest_gap = 5 * cycle / 2;
    const std::size_t before = plots_.size();
    Plot& added = add(std::move(plot));
    if (plots_.size() > before && are_shown_) followed_.emplace_back(signal, &added);
    return added;
}

void Plots::follow_stimulus(const SignalRef& signal) {
    constexpr std::size_t most = 12;
    const std::size_t before = plots_.size();
    if (stimuli_ < most) follow(signal);
    stimuli_ += plots_.size() - before;
}

Plot& Plots::of(const std::string& name) { return add({{.title = name}}); }

Plot& Plots::of(const Expectation& expectation, int line) {
    using enum Expectation::Kind;
    for (const Condition* each : expectation.conditions()) {
        if (each->signal) follow(*each->signal);
        for (const SignalRef* other : each->other_signals()) follow(*other);
    }
    const Condition& condition = expectation.condition;
    const auto dots = [&](const char* what, const char* unit, std::map<double, std::string> labels) -> Plot& {
        return add({{fmt::format("{} {} (line {})", what, subject_of(condition), line), unit, std::move(labels),
                     chart::Curve::of_dots()}});
    };
    if (expectation.kind == whenever) return dots("time to", "ms", {});
    if (condition.signal) return follow(*condition.signal);
    if (!condition.message) return of(condition.counter);
    if (expectation.kind == period) return dots("period of", "ms", {});
    if (expectation.kind == latency) return dots("latency to", "ms", {});
    if (expectation.kind == protection) return dots("protection of", "", {{0, "wrong"}, {1, "sound"}});
    return dots("frames of", "", {{1, "sent"}});
}

void Plots::show(const BusFrame& seen) {
    for (const auto& [signal, plot] : followed_) {
        if (const auto raw = raw_in(signal, seen)) plot->add(seen.time(), physical_of(*signal.signal, *raw));
    }
}

std::vector<chart::Chart> Plots::take() {
    std::vector<chart::Chart> charts;
    for (std::size_t i = 0; are_shown_ && i < plots_.size(); ++i) charts.push_back(std::move(plots_[i].chart));
    return charts;
}

}  // namespace executor::hil
