#include <fmt/format.h>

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
table{border-collapse:collapse;margin:8px 0;font-size:14px}td{padding:2px 14px 2px 0;vertical-align:top}td:not(.wide){white-space:nowrap}
a{color:inherit}h2{font-size:18px}tbody{border-top:1px solid var(--track)}
)";
/// A closed loop can take very many. Those that were judged are all shown.
constexpr std::size_t most_stimuli_shown = 500;

std::vector<chart::Mark> marks_of(const Outcome& outcome) {
    using enum chart::Mark::Kind;
    std::vector<chart::Mark> marks;
    for (const StepOutcome& step : outcome.steps) {
        const Duration ended = std::min(step.ended, outcome.length);
        if (step.is_fault && step.verdict == Verdict::passed && marks.size() < most_stimuli_shown)
            marks.push_back({fault, step.began, ended, step.name});
        if (step.plot.empty() || step.verdict == Verdict::skipped) continue;
        const std::string text = fmt::format("line {} {}", step.line, name_of(step.verdict));
        if (step.verdict == Verdict::failed) marks.push_back({window, step.began, ended, text, step.plot});
        marks.push_back(
            {step.verdict == Verdict::failed ? failure : success, step.decided, step.decided, text, step.plot});
    }
    return marks;
}

std::string evidence_of(const StepOutcome& step) {
    const char* const style = step.verdict == Verdict::failed ? "failed" : "dim";
    if (step.verdict == Verdict::skipped) return "<span class=\"dim\">because</span> " + escape_markup(step.seen);
    return fmt::format(R"(<span class="{0}">expected</span> {1}<br><span class="{0}">seen</span> {2})", style,
                       escape_markup(step.expected), escape_markup(step.seen));
}

std::string requirements_table(const std::vector<Outcome>& outcomes) {
    const std::vector<Requirement> requirements = requirements_of(outcomes);
    if (requirements.empty()) return {};
    std::string html = fmt::format("<h2>{}</h2>\n<table>", escape_markup(trim(to_text(requirements))));
    for (const Requirement& requirement : requirements) {
        html +=
            fmt::format(R"(<tbody><tr><td rowspan="{0}" class="{1}">{1}<td rowspan="{0}">{2})",
                        requirement.evidence.size() + 1, name_of(requirement.verdict), escape_markup(requirement.id));
        for (const auto& [outcome, step] : requirement.evidence) {
            html += fmt::format(
                "<tr><td class=\"{0}\">{0}<td class=\"wide\"><a href=\"#scenario{1}\">{2}</a>, line {3}{4}<br>{5}\n",
                name_of(step->verdict), outcome - outcomes.data(), escape_markup(outcome->name), step->line,
                outcome->error ? R"( <span class="failed">did not get to its end</span>)" : "", evidence_of(*step));
        }
    }
    return html + "</table>\n<h2>Scenarios</h2>\n";
}

std::string steps_table(const Outcome& outcome) {
    std::string html = "<table>";
    std::size_t stimuli = 0;
    for (const StepOutcome& step : outcome.steps) {
        const bool is_judged = step.is_expectation || step.verdict != Verdict::passed;
        if (!is_judged && ++stimuli > most_stimuli_shown) continue;
        html += fmt::format(
            "<tr><td class=\"dim\">line {}<td class=\"dim\">{}<td class=\"{}\">{}<td class=\"wide\">{} <b>{}</b>{}\n",
            step.line, show_time(step.began), name_of(step.verdict), is_judged ? name_of(step.verdict) : "",
            escape_markup(step.name), escape_markup(fmt::to_string(fmt::join(step.requirements, ", "))),
            is_judged ? "<br>" + evidence_of(step) : "");
    }
    html += "</table>\n";
    if (stimuli > most_stimuli_shown)
        html += fmt::format("<p>{} further stimuli are left out.</p>\n", stimuli - most_stimuli_shown);
    return html;
}

std::string section_of(const Outcome& outcome, std::size_t number, bool is_open, bool has_charts) {
    std::string html = fmt::format(
        R"(<details{0} id="scenario{6}"><summary><span class="{1}">{1}</span> {2} <span class="dim">{3} {4}</span></summary>{5})",
        is_open ? " open" : "", name_of(outcome.verdict()), escape_markup(outcome.name), show_time(outcome.length),
        outcome.way, '\n', number);
    html += steps_table(outcome);
    if (outcome.error)
        html += fmt::format("<p class=\"failed\">{}</p>\n<p>{}</p>\n", escape_markup(outcome.error->message),
                            escape_markup(outcome.error->hint));
    for (const std::string& note : outcome.notes) html += fmt::format("<p>Note: {}</p>\n", escape_markup(note));
    if (!outcome.log.empty()) html += fmt::format("<p>Log: <code>{}</code></p>\n", escape_markup(outcome.log));
    if (has_charts) html += chart::group_html(outcome.charts, {}, outcome.length, marks_of(outcome));
    return html + "</details>\n";
}

}  // namespace

std::string to_html(const std::vector<Outcome>& outcomes) {
    const auto charts = chart::head_html();
    std::string html = fmt::format(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" "
        "content=\"width=device-width\">\n"
        "<title>{0}</title>\n<style>{1}</style>\n{2}<h1>{0}</h1>\n{3}",
        summarise(outcomes), page_style, charts ? *charts : "", requirements_table(outcomes));
    for (std::size_t i = 0; i < outcomes.size(); ++i)
        html += section_of(outcomes[i], i, outcomes.size() == 1 || outcomes[i].verdict() == Verdict::failed,
                           static_cast<bool>(charts));
    return fmt::format(
        "{}<p class=\"dim\">{}</p>\n</html>\n", html,
        charts ? "Orange: a fault. Red: the time of a failed expectation. Green: where one was met. Drag to "
                 "zoom, drag with Shift to move, and double-click to see all."
               : "For plots, " + escape_markup(charts.error().hint));
}

}  // namespace executor::hil
