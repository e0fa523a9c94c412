#include <fmt/format.h>

#include <array>
#include <map>

#include "src/support/text.hpp"
#include "src/support/text_file.hpp"
#include "tools/hil/outcome.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

std::string position_of(const Outcome& outcome, const StepOutcome& step) {
    return outcome.is_derived ? "" : fmt::format("{}:{}: ", step.file.empty() ? outcome.file : step.file, step.line);
}

/// Each line with `prefix`, and safe for a terminal or, with `is_markup`, for XML.
std::string quote_lines(std::string_view text, std::string_view prefix, bool is_markup) {
    std::string quoted;
    while (!text.empty()) {
        const std::string_view line = take_until(text, '\n');
        quoted += fmt::format("{}{}\n", prefix, is_markup ? escape_markup(line) : excerpt(line, 1000));
    }
    return quoted;
}

std::string details_of(const StepOutcome& step) {
    if (step.verdict == Verdict::skipped) return "because   " + step.seen + "\n";
    return !step.expected.empty() ? fmt::format("expected  {}\nseen      {}\n", step.expected, step.seen) : "";
}

std::string junit_case(const Outcome& outcome, const StepOutcome& step) {
    const std::string opening = fmt::format(
        R"(    <testcase classname="{}" name="{}" file="{}" line="{}" time="{:.3f}")", escape_markup(outcome.name),
        escape_markup(fmt::format("{} (line {})", step.name, step.line)), escape_markup(outcome.file), step.line,
        in_seconds(std::min(step.ended, outcome.length) - std::min(step.began, outcome.length)));
    std::string body;
    for (const std::string& id : step.requirements)
        body += fmt::format(R"(<property name="requirement" value="{}"/>)", escape_markup(id));
    if (!body.empty()) body = "<properties>" + body + "</properties>";
    if (step.verdict == Verdict::passed) {
        body += fmt::format("<system-out>{}</system-out>", quote_lines(details_of(step), "", true));
    } else if (step.verdict == Verdict::skipped) {
        body += fmt::format("<skipped message=\"{}\"/>", escape_markup(step.seen));
    } else {
        const std::string log = outcome.log.empty() ? "" : "log       " + outcome.log;
        body += fmt::format("<failure message=\"{}\">{}</failure>",
                            escape_markup(fmt::format("expected {}; seen {}", step.expected, step.seen)),
                            quote_lines(details_of(step) + log, "", true));
    }
    return fmt::format("{}>{}</testcase>\n", opening, body);
}

std::string junit_suite(const Outcome& outcome) {
    std::string cases;
    std::array<std::size_t, 4> counts{};
    const auto count = [&](Verdict verdict) -> auto& { return counts[static_cast<std::size_t>(verdict)]; };
    for (const StepOutcome& step : outcome.steps) {
        if (!step.is_expectation && step.verdict == Verdict::passed) continue;
        cases += junit_case(outcome, step);
        ++count(step.verdict);
    }
    std::string output = outcome.output;
    for (const std::string& note : outcome.notes) output += "note: " + note + "\n";
    // One case for the run as such, if that failed or nothing else stands for it.
    if (outcome.error || cases.empty()) {
        const std::string error =
            outcome.error ? fmt::format(R"(<error message="{}">{}</error>)", escape_markup(outcome.error->message),
                                        escape_markup(outcome.error->hint))
                          : R"(<skipped message="it expects nothing"/>)";
        if (!outcome.error) ++count(Verdict::skipped);
        cases += fmt::format("    <testcase classname=\"{}\" name=\"runs to its end\">{}</testcase>\n",
                             escape_markup(outcome.name), error);
    }
    return fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n{}"
        "    <system-out>{}</system-out>\n  </testsuite>\n",
        escape_markup(outcome.name),
        count(Verdict::passed) + count(Verdict::skipped) + count(Verdict::failed) + (outcome.error ? 1 : 0),
        count(Verdict::failed), outcome.error ? 1 : 0, count(Verdict::skipped), in_seconds(outcome.took), cases,
        quote_lines(output, "", true));
}

}  // namespace

std::string_view name_of(Verdict verdict) noexcept {
    constexpr std::array names{"passed", "ran", "skipped", "failed"};
    return names[static_cast<std::size_t>(verdict)];
}

std::vector<Requirement> requirements_of(const std::vector<Outcome>& outcomes) {
    std::vector<Requirement> requirements;
    std::map<std::string, std::size_t> positions;
    for (const Outcome& outcome : outcomes) {
        for (const StepOutcome& step : outcome.steps) {
            for (const std::string& id : step.requirements) {
                const auto [position, is_new] = positions.emplace(id, requirements.size());
                Requirement& requirement =
                    is_new ? requirements.emplace_back(Requirement{id}) : requirements[position->second];
                requirement.verdict = std::max(requirement.verdict, outcome.error ? Verdict::failed : step.verdict);
                requirement.evidence.emplace_back(&outcome, &step);
            }
        }
    }
    return requirements;
}

std::string to_text(const std::vector<Requirement>& requirements) {
    if (requirements.empty()) return {};
    std::vector<std::string> parts;
    for (const Verdict verdict : {Verdict::passed, Verdict::failed, Verdict::skipped}) {
        std::vector<std::string> ids;
        for (const Requirement& requirement : requirements) {
            if (requirement.verdict == verdict) ids.push_back(excerpt(requirement.id));
        }
        parts.push_back(fmt::format("{} {}", ids.size(), name_of(verdict)));
        if (verdict != Verdict::passed && !ids.empty()) parts.back() += fmt::format(" ({})", fmt::join(ids, ", "));
    }
    return fmt::format("{} requirement{}: {}\n", requirements.size(), requirements.size() == 1 ? "" : "s",
                       fmt::join(parts, ", "));
}

std::string to_text(const Outcome& outcome, const StepOutcome& step) {
    const std::string ids = step.requirements.empty() ? "" : fmt::format(" [{}]", fmt::join(step.requirements, ", "));
    return quote_lines(fmt::format("{}{}: {}{}, begun at {}", position_of(outcome, step), name_of(step.verdict),
                                   step.name, ids, show_time(step.began)),
                       "  ", false) +
           quote_lines(details_of(step), "    ", false);
}

std::string to_text(const Outcome& outcome, bool every_step) {
    const auto expectations = std::ranges::count(outcome.steps, true, &StepOutcome::is_expectation);
    std::string text = fmt::format("{:<8} {}: {} expectation{}, {} {}\n",
                                   outcome.verdict() == Verdict::failed ? "FAILED" : name_of(outcome.verdict()),
                                   excerpt(outcome.name, 200), expectations, expectations == 1 ? "" : "s",
                                   show_time(outcome.length), outcome.way);
    for (const StepOutcome& step : outcome.steps) {
        if (!every_step && (step.verdict == Verdict::passed || (step.verdict == Verdict::skipped && outcome.error)))
            continue;
        text += to_text(outcome, step);
    }
    if (outcome.error)
        text += quote_lines(outcome.error->report(), "  ", false) + quote_lines(outcome.output, "  | ", false);
    for (const std::string& note : outcome.notes) text += quote_lines("note: " + note, "  ", false);
    if (!outcome.log.empty()) text += quote_lines("log: " + outcome.log, "  ", false);
    return text;
}

std::string summarise(const std::vector<Outcome>& outcomes) {
    const auto count = [&](Verdict verdict) { return std::ranges::count(outcomes, verdict, &Outcome::verdict); };
    return fmt::format(
        "{} scenario{}: {} passed, {} failed, {} skipped{}", outcomes.size(), outcomes.size() == 1 ? "" : "s",
        count(Verdict::passed), count(Verdict::failed), count(Verdict::skipped),
        count(Verdict::ran) > 0 ? fmt::format(", {} only ran and expected nothing", count(Verdict::ran)) : "");
}

std::string to_junit(const std::vector<Outcome>& outcomes) {
    std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
    for (const Outcome& outcome : outcomes) xml += junit_suite(outcome);
    return xml + "</testsuites>\n";
}

}  // namespace executor::hil
