#include "tools/hil/run.hpp"

#include <fmt/core.h>

#include <future>
#include <set>
#include <thread>

#include "src/support/stop_signals.hpp"

namespace executor::hil {
namespace {

void plan_plots(const Scenario& scenario, Plots& plots) {
    for (const Step& step : scenario.steps) {
        if (const auto* expectation = std::get_if<Expectation>(&step.action)) plots.of(*expectation, step.line);
    }
    for (const bool changes : {true, false}) {
        for (const Step& step : scenario.steps) {
            const auto* play = std::get_if<Play>(&step.action);
            for (std::size_t i = 0; play != nullptr && i < play->curves.size(); ++i) {
                if ((play->curves[i].points.size() > 1) == changes) plots.follow_stimulus(play->curves[i].signal);
            }
        }
    }
}

void forbid_skips(Outcome& outcome) {
    for (StepOutcome& step : outcome.steps) {
        if (step.verdict != Verdict::skipped || outcome.error) continue;
        step.verdict = Verdict::failed;
        step.decided = step.ended;
        step.expected = "no skip, with --fail-on-skip";
    }
    if (outcome.verdict() == Verdict::ran)
        outcome.error = {"this scenario expects nothing, which --fail-on-skip forbids", "add an 'expect' or a 'never'"};
}

Outcome run_scenario(const Scenario& scenario, const RunOptions& options, const std::string& log_name) {
    Plots* plots = nullptr;
    Session session{scenario, options, [&](const BusFrame& seen) { plots->show(seen); }};
    plots = &session.plots();
    plan_plots(scenario, *plots);
    Result<void> ran = session.start();
    Outcome& outcome = session.outcome();
    for (const Step& step : scenario.steps)
        ran ? void(ran = session.take(step)) : outcome.steps.push_back(row_for(step));
    session.finish(ran);
    if (options.fails_on_skip) forbid_skips(outcome);
    if (outcome.verdict() == Verdict::failed || options.keeps_every_log) session.keep_log(log_name);
    outcome.charts = plots->take();
    return std::move(outcome);
}

/// Scenarios in different folders may have one name.
std::vector<std::string> log_names(const std::vector<Scenario>& scenarios) {
    std::vector<std::string> names;
    std::set<std::string> taken;
    for (const Scenario& scenario : scenarios) {
        std::string own = fmt::format("{}.{}", scenario.system->name, scenario.file.stem().string());
        if (scenario.number > 0) own += fmt::format(".case{}", scenario.number);
        std::string name = own;
        for (int use = 2; !taken.insert(name).second; ++use) name = fmt::format("{}-{}", own, use);
        names.push_back(std::move(name));
    }
    return names;
}

}  // namespace

void run_scenarios(const std::vector<Scenario>& scenarios, const RunOptions& options, unsigned jobs,
                   const std::function<void(Outcome)>& report) {
    const std::vector<std::string> names = log_names(scenarios);
    std::vector<std::packaged_task<std::optional<Outcome>()>> runs;
    std::vector<std::future<std::optional<Outcome>>> outcomes;
    for (std::size_t i = 0; i < scenarios.size(); ++i) {
        const auto run = [&, i] {
            return stopping ? std::nullopt : std::optional{run_scenario(scenarios[i], options, names[i])};
        };
        outcomes.push_back(runs.emplace_back(run).get_future());
    }
    std::atomic<std::size_t> next{0};
    std::vector<std::jthread> workers;
    while (workers.size() < std::min<std::size_t>(jobs, runs.size())) {
        workers.emplace_back([&] {
            for (std::size_t i = next++; i < runs.size(); i = next++) runs[i]();
        });
    }
    // Or a requirement would pass on the scenarios that came first.
    Outcome rest{.name = {}, .file = {}, .error = Error{"it was interrupted"}};
    std::size_t left_out = 0;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
        if (auto outcome = outcomes[i].get()) {
            report(std::move(*outcome));
            continue;
        }
        ++left_out;
        for (const Step& step : scenarios[i].steps) {
            if (!step.requirements.empty()) rest.steps.emplace_back(row_for(step)).file = scenarios[i].file;
        }
    }
    rest.name = fmt::format("the {} that did not start", left_out);
    if (left_out > 0) report(std::move(rest));
}

}  // namespace executor::hil
