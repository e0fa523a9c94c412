#include <fmt/core.h>

#include <cmath>

#include "src/support/text.hpp"
#include "src/support/text_file.hpp"
#include "tools/hil/outcome.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

constexpr std::string_view page_style = R"(
:root{color-scheme:light dark;--ink:#1c2430;--dim:#5d6878;--page:#fff;--track:#e3e7ed;--bad:#c62828;--good:#1b7a43}
@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--dim:#9aa5b4;--page:#14181e;--track:#2c3440;--bad:#ff7b72;--good:#56d38a}}
body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--page);max-width:1000px;margin:24px auto;padding:0 20px}
h1{font-size:24px}details{border-top:1px solid var(--track);padding:8px 0}summary{font-size:17px;cursor:pointer}
.dim,.ran,.skipped{color:var(--dim)}.failed{color:var(--bad);font-weight:600}.passed{color:var(--good)}
table{border-collapse:collapse;margin:8px 0;font-size:14px}td{padding:2px 14px 2px 0;vertical-align:top}td:nth-child(-n+3){white-space:nowrap}
svg{width:100%;display:block}svg text{fill:var(--dim);font-size:12px}svg .title{fill:var(--ink);font-size:13px}
.grid{stroke:var(--track)}.line{fill:none;stroke:#3b7dd8;stroke-width:1.8;stroke-linecap:round}.dots{stroke-width:4}
.fault{fill:#e08a1e;opacity:.15}.window{fill:var(--bad);opacity:.1}.miss{stroke:var(--bad);stroke-width:2}
svg .failed{fill:var(--bad)}.met{fill:var(--good)}
)";

class PlotDrawing {
public:
    PlotDrawing(const Plot& plot, const Outcome& outcome) : plot_{plot}, outcome_{outcome} {
        for (const Plot::Point& point : plot.points) {
            low_ = std::min(low_, point.value);
            high_ = std::max(high_, point.value);
        }
        if (plot.labels.size() <= 5 && plot.labels.contains(low_) && plot.labels.contains(high_)) {
            low_ = plot.labels.begin()->first;
            high_ = plot.labels.rbegin()->first;
        }
        if (low_ > high_) low_ = high_ = 0;
    }

    [[nodiscard]] std::string svg() const {
        const std::string unit = plot_.unit.empty() ? "" : " [" + plot_.unit + "]";
        return fmt::format(
            R"(<svg viewBox="0 0 1000 140" role="img"><text class="title" x="{}" y="14">{}</text>{}{}<path class="line{}" d="{}"/>{}</svg>{})",
            left, escape_markup(plot_.title + unit), faults(), axes(), plot_.is_dots ? " dots" : "", path(), marks(),
            '\n');
    }

private:
    static constexpr double left = 90;
    static constexpr double right = 980;
    static constexpr double top = 30;
    static constexpr double bottom = 112;

    [[nodiscard]] double x(Duration time) const {
        return left + (right - left) * std::min(in_seconds(time) / seconds_, 1.0);
    }
    [[nodiscard]] double y(double value) const {
        return low_ < high_ ? bottom - (bottom - top) * (value / 2 - low_ / 2) / (high_ / 2 - low_ / 2)
                            : (top + bottom) / 2;
    }

    [[nodiscard]] std::string band(const char* kind, const StepOutcome& step) const {
        return fmt::format(R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
                           kind, x(step.began), top - 8, std::max(x(step.ended) - x(step.began), 1.0),
                           bottom - top + 14, escape_markup(step.name));
    }

    [[nodiscard]] std::string faults() const {
        std::string svg;
        for (const StepOutcome& step : outcome_.steps) {
            if (step.is_fault && step.verdict == Verdict::passed) svg += band("fault", step);
        }
        return svg;
    }

    [[nodiscard]] std::string axes() const {
        std::map<double, std::string> levels{{low_, fmt::format("{:.5g}", low_)},
                                             {high_, fmt::format("{:.5g}", high_)}};
        for (const auto& [value, label] : plot_.labels) {
            if (levels.contains(value) || (plot_.labels.size() <= 5 && low_ < value && value < high_))
                levels[value] = label;
        }
        std::string svg;
        for (const auto& [value, label] : levels) {
            svg += fmt::format(
                R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{4:.1f}" text-anchor="end">{5}</text>)",
                left, y(value), right, left - 8, y(value) + 4, escape_markup(label, 12));
        }
        const double decade = std::pow(10, std::floor(std::log10(seconds_ / 2)));
        const double tick = seconds_ / decade > 10 ? 2 * decade : (seconds_ / decade < 4 ? decade / 2 : decade);
        for (int i = 0; i * tick <= seconds_; ++i) {
            svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:g} s</text>)",
                               left + (right - left) * i * tick / seconds_, bottom + 21, i * tick);
        }
        return svg;
    }

    /// Of the points in one column, only those that widen it are drawn, and the last.
    [[nodiscard]] std::string path() const {
        std::string path;
        double column = -1;
        double lowest = 0;
        double highest = 0;
        for (std::size_t i = 0; i < plot_.points.size(); ++i) {
            const auto [time, value, breaks] = plot_.points[i];
            const bool is_new = std::exchange(column, std::floor(x(time))) != std::floor(x(time));
            const bool is_last = i + 1 == plot_.points.size() || std::floor(x(plot_.points[i + 1].time)) != column;
            const double height = std::round(y(value));
            if (!is_new && !is_last && lowest <= height && height <= highest) continue;
            lowest = is_new ? height : std::min(lowest, height);
            highest = is_new ? height : std::max(highest, height);
            path += breaks || plot_.is_dots ? fmt::format("M{:.1f} {:.1f}h0", x(time), y(value))
                                            : fmt::format("H{:.1f}V{:.1f}", x(time), y(value));
        }
        return path;
    }

    [[nodiscard]] std::string marks() const {
        std::string svg;
        for (const StepOutcome& step : outcome_.steps) {
            if (step.plot != plot_.title || step.verdict == Verdict::skipped) continue;
            const double at = x(step.decided);
            const std::string tip = escape_markup(fmt::format("expected {}; seen {}", step.expected, step.seen));
            if (step.verdict == Verdict::passed) {
                svg += fmt::format(R"(<circle class="met" cx="{:.1f}" cy="{}" r="3.5"><title>{}</title></circle>)", at,
                                   top - 8, tip);
                continue;
            }
            svg += band("window", step) +
                   fmt::format(R"(<path class="miss" d="M{0:.1f} {1}V{2}"><title>{3}</title></path>)"
                               R"(<text class="failed" x="{4:.1f}" y="{5}" text-anchor="{6}">line {7} failed</text>)",
                               at, top - 8, bottom + 6, tip, at + (at > 800 ? -6 : 6), top + 18,
                               at > 800 ? "end" : "start", step.line);
        }
        return svg;
    }

    const Plot& plot_;
    const Outcome& outcome_;
    double seconds_ = std::max(in_seconds(outcome_.length), 1e-3);
    double low_ = HUGE_VAL;
    double high_ = -HUGE_VAL;
};

std::string section_of(const Outcome& outcome, bool is_open) {
    std::string html = fmt::format(
        R"(<details{0}><summary><span class="{1}">{1}</span> {2} <span class="dim">{3} {4}</span></summary>{5}<table>)",
        is_open ? " open" : "", name_of(outcome.verdict()), escape_markup(outcome.name), show_time(outcome.length),
        outcome.way, '\n');
    for (const StepOutcome& step : outcome.steps) {
        const bool is_judged = step.is_expectation || step.verdict != Verdict::passed;
        html += fmt::format("<tr><td class=\"dim\">line {}<td class=\"dim\">{}<td class=\"{}\">{}<td>{}", step.line,
                            show_time(step.began), name_of(step.verdict), is_judged ? name_of(step.verdict) : "",
                            escape_markup(step.name));
        if (step.verdict == Verdict::failed)
            html += fmt::format("<br><span class=\"failed\">expected</span> {}", escape_markup(step.expected));
        if (is_judged)
            html +=
                fmt::format("<br><span class=\"{}\">{}</span> {}", step.verdict == Verdict::failed ? "failed" : "dim",
                            step.verdict == Verdict::skipped ? "because" : "seen", escape_markup(step.seen));
        html += '\n';
    }
    html += "</table>\n";
    if (outcome.error)
        html += fmt::format("<p class=\"failed\">{}</p>\n<p>{}</p>\n", escape_markup(outcome.error->message),
                            escape_markup(outcome.error->hint));
    for (const std::string& note : outcome.notes) html += fmt::format("<p>Note: {}</p>\n", escape_markup(note));
    if (!outcome.log.empty()) html += fmt::format("<p>Log: <code>{}</code></p>\n", escape_markup(outcome.log));
    for (const Plot& plot : outcome.plots) html += PlotDrawing{plot, outcome}.svg();
    return html + "</details>\n";
}

}  // namespace

std::string to_html(const std::vector<Outcome>& outcomes) {
    std::string html = fmt::format(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" "
        "content=\"width=device-width\">\n"
        "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
        summarise(outcomes), page_style);
    for (const Outcome& outcome : outcomes)
        html += section_of(outcome, outcomes.size() == 1 || outcome.verdict() == Verdict::failed);
    return html +
           "<p class=\"dim\">Orange: a fault. Red: the time of a failed expectation. Green: where one was "
           "met.</p>\n</html>\n";
}

}  // namespace executor::hil
