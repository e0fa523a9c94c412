#include <fcntl.h>
#include <fmt/core.h>

#include <exception>
#include <thread>

#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "src/support/stop_signals.hpp"
#include "src/support/text.hpp"
#include "src/support/time_scale.hpp"
#include "src/support/usage.hpp"
#include "tools/hil/derive.hpp"
#include "tools/hil/read_scenario.hpp"
#include "tools/hil/remote.hpp"
#include "tools/hil/run.hpp"

namespace executor::hil {
namespace {

namespace fs = std::filesystem;

constexpr FileKind junit_file{"JUnit report", "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites"};

struct Arguments {
    std::vector<std::string> files;
    std::vector<std::string> interfaces;
    std::string variant;
    std::string junit;
    std::string html;
    std::string folder;
    bool verbose = false;
    unsigned jobs = 0;
    int socket = -1;
    RunOptions options;
};

Result<std::vector<Scenario>> read_all(const Arguments& arguments) {
    model::Diagnostics diagnostics;
    std::vector<Scenario> scenarios;
    ScenarioReader reader{diagnostics, {arguments.variant, !arguments.options.log.empty()}};
    for (const std::string& file : arguments.files) std::ranges::move(reader.read(file), std::back_inserter(scenarios));
    if (diagnostics.errors() == 0 && scenarios.empty())
        diagnostics.error({}, {"these files only share steps", "name a scenario that includes them"});
    if (diagnostics.errors() == 0) return scenarios;
    std::fputs(diagnostics.text().c_str(), stderr);
    return Error{diagnostics.text()};
}

Result<void> check_flags(Arguments& arguments) {
    RunOptions& options = arguments.options;
    options.socketcan = options.socketcan || options.ecu;
    for (const std::string& assignment : arguments.interfaces) {
        const auto chosen = parse_interface_flag(assignment);
        EXECUTOR_TRY(chosen);
        options.interfaces[chosen->channel] = chosen->interface;
    }
    EXECUTOR_TRY(check_time_scale(options.time_scale));
    if (options.time_scale != 1 && !options.socketcan)
        return Error{"--time-scale slows the real clock, which virtual time does not use",
                     "add --socketcan, or leave it out"};
    if (arguments.jobs > 1 && options.socketcan)
        return Error{"scenarios on real buses would disturb each other", "leave --jobs out"};
    if (is_same_file(arguments.junit, arguments.html))
        return Error{"--html would overwrite the file of --junit", "give each its own file"};
    return {};
}

std::vector<fs::path> played_files(const std::vector<Scenario>& scenarios) {
    std::vector<fs::path> files;
    for (const Scenario& scenario : scenarios) {
        for (const Step& step : scenario.steps) {
            const auto* play = std::get_if<Play>(&step.action);
            if (play != nullptr && !play->file.empty()) files.push_back(play->file);
        }
    }
    return files;
}

int status_of(const std::vector<Outcome>& outcomes) {
    if (stopping || std::ranges::count(outcomes, Verdict::failed, &Outcome::verdict) > 0) return exit_failed;
    bool has_expectation = false;
    for (const Outcome& outcome : outcomes) {
        for (const StepOutcome& step : outcome.steps) {
            if (step.is_expectation && step.verdict == Verdict::passed) return exit_fine;
            has_expectation = has_expectation || step.is_expectation;
        }
    }
    if (!has_expectation) return exit_fine;
    return complain({"no expectation could be judged", "the lines above say why each was skipped"});
}

int run_all(Arguments& arguments) {
    if (const auto checked = check_flags(arguments); !checked) return complain(checked.error(), exit_usage);
    const std::array reports{std::tuple{arguments.junit, junit_file, &to_junit},
                             std::tuple{arguments.html, html_page, &to_html}};
    for (const auto& [path, kind, format] : reports) {
        if (const auto writable = path.empty() ? Result<void>{} : check_output(path, kind); !writable)
            return complain(writable.error());
    }
    if (std::error_code ignored; !arguments.options.log.empty() && !fs::is_regular_file(arguments.options.log, ignored))
        return complain({fmt::format("'{}' is no file", arguments.options.log),
                         "each scenario reads it anew, so it cannot be a pipe"});
    const auto scenarios = read_all(arguments);
    if (scenarios) arguments.options.inputs = played_files(*scenarios);
    stop_at_signals();
    std::vector<Outcome> outcomes;
    // The reports are written even so, or an earlier run's would stand for this one.
    if (!scenarios) outcomes.push_back({.name = "reading the scenarios", .file = {}, .error = scenarios.error()});
    if (scenarios) {
        arguments.options.makes_plots = !arguments.html.empty();
        const unsigned usual_jobs = arguments.options.socketcan ? 1 : std::max(std::thread::hardware_concurrency(), 1U);
        run_scenarios(*scenarios, arguments.options, arguments.jobs > 0 ? arguments.jobs : usual_jobs,
                      [&](Outcome outcome) {
                          fmt::print("{}", to_text(outcomes.emplace_back(std::move(outcome)), arguments.verbose));
                          std::fflush(stdout);
                      });
        fmt::print("\n{}{}\n", to_text(requirements_of(outcomes)), summarise(outcomes));
    }
    std::fflush(stdout);
    int status = status_of(outcomes);
    for (const auto& [path, kind, format] : reports) {
        if (const auto written = path.empty() ? Result<void>{} : write_file(path, format(outcomes)); !written)
            status = complain(written.error());
    }
    return status;
}

int serve(Arguments& arguments) {
    if (const auto checked = check_flags(arguments); !checked) return complain(checked.error(), exit_usage);
    if (::fcntl(arguments.socket, F_SETFD, FD_CLOEXEC) != 0)
        return complain({"this is no open descriptor", "let the Python package start this command"}, exit_usage);
    arguments.options.makes_plots = true;
    stop_at_signals();
    serve_remote(UniqueFd{arguments.socket}, arguments.options);
    return exit_fine;
}

int check_all(const Arguments& arguments) {
    const auto scenarios = read_all(arguments);
    if (!scenarios) return exit_failed;
    for (const Scenario& scenario : *scenarios) fmt::print("{}: {} steps\n", scenario.name, scenario.steps.size());
    return exit_fine;
}

int derive_all(const Arguments& arguments) {
    model::Diagnostics diagnostics;
    const auto system = model::read_system(arguments.files[0], model::data_folder() / "targets", diagnostics);
    std::fputs(diagnostics.text().c_str(), stderr);
    if (!system) return exit_failed;
    std::error_code code;
    fs::create_directories(arguments.folder, code);
    if (code) return complain(write_error(arguments.folder, code.value()));
    const auto scenarios = derive_scenarios(*system, fs::relative(arguments.files[0], arguments.folder));
    if (scenarios.empty()) return complain(nothing_to_derive());
    for (const auto& [name, text] : scenarios) {
        const fs::path path = fs::path{arguments.folder} / (name + ".yaml");
        const bool exists = fs::exists(path, code);  // and may have been edited
        if (const auto written = exists ? Result<void>{} : write_file(path, text); !written)
            return complain(written.error());
        fmt::print("{} {}\n", exists ? "kept " : "wrote", path.string());
    }
    return exit_fine;
}

void add_session_flags(CLI::App& app, Arguments& arguments) {
    RunOptions& options = arguments.options;
    app.add_option("--logs", options.logs, "Where the log of a failure is kept (hil-logs)")->type_name("FOLDER");
    app.add_flag("--socketcan", options.socketcan, "Run the program in real time, and send on the real buses");
    CLI::Option* const ecu =
        app.add_flag("--ecu", options.ecu, "Send on the real buses to whatever is there, and start no program");
    app.add_option("--interface", arguments.interfaces, "Put a channel on another interface; repeatable")
        ->type_name("CHANNEL=NAME")
        ->allow_extra_args(false);
    app.add_option("--time-scale", options.time_scale, "On real buses, run the rig and the program X times slower")
        ->type_name("X");
    app.add_option("--program", options.program, "The system's program, if it is not found")
        ->type_name("FILE")
        ->excludes(ecu);
    app.add_flag("--allow-other-build", options.allows_other_build, "Take one that was built from other files")
        ->excludes(ecu);
    app.add_option("--backend", options.backend, "Its GPU backend; in virtual time, host")
        ->type_name("NAME")
        ->excludes(ecu);
    app.add_option("--set", options.settings, "Give one of its parameters another value; repeatable")
        ->type_name("TASK.PARAMETER=VALUE")
        ->allow_extra_args(false)
        ->excludes(ecu);
    app.add_flag("--best-effort", options.best_effort, "Let it run without realtime rights");
}

void add_run_flags(CLI::App& app, Arguments& arguments) {
    RunOptions& options = arguments.options;
    app.add_option("--junit", arguments.junit, "Write the results as JUnit XML")->type_name("FILE");
    app.add_option("--html", arguments.html, "Write them as a page with plots")->type_name("FILE");
    app.add_flag("--keep-logs", options.keeps_every_log, "Keep the logs of passes too");
    app.add_flag("--fail-on-skip", options.fails_on_skip, "Count what was skipped, or expects nothing, as failed");
    app.add_flag("-v,--verbose", arguments.verbose, "Show every step");
    app.add_option("-j,--jobs", arguments.jobs, "Run so many side by side; by default one for each core")
        ->type_name("N")
        ->check(CLI::Range(1, 256));
    add_session_flags(app, arguments);
    app.get_option("--log")->excludes("--socketcan", "--ecu", "--program", "--backend", "--set", "--keep-logs");
}

int run(int argc, const char* const* argv) {
    Arguments arguments;
    CLI::App app{"Tests a system from its buses: in virtual time, or over SocketCAN."};
    app.require_subcommand(1);
    CLI::App* const run = app.add_subcommand("run", "Run scenarios");
    CLI::App* const check = app.add_subcommand("check", "Read scenarios, and run nothing");
    for (CLI::App* command : {run, check}) {
        command->add_option("--system", arguments.variant, "A variant, in place of the system that each scenario names")
            ->check(CLI::ExistingFile);
        command->add_option("--log", arguments.options.log, "Judge this recording, and start and send nothing")
            ->check(CLI::ExistingPath)
            ->type_name("LOG");
        command->add_option("SCENARIO", arguments.files, "A scenario; or a system file, for those derived from it")
            ->required();
    }
    add_run_flags(*run, arguments);
    CLI::App* const derive = app.add_subcommand("derive", "Write the scenarios that follow from a system file");
    derive->add_option("SYSTEM", arguments.files, "The system file")->required()->expected(1);
    derive->add_option("-o,--output", arguments.folder, "The folder")->type_name("FOLDER")->required();
    CLI::App* const session = app.add_subcommand("session", "For the Python package: take steps from a socket");
    session->add_option("SOCKET", arguments.socket, "Its descriptor")->required();
    add_session_flags(*session, arguments);
    if (const auto status = parse_or_explain(app, argc, argv)) return *status;
    if (*run) return run_all(arguments);
    if (*session) return serve(arguments);
    return *check ? check_all(arguments) : derive_all(arguments);
}

}  // namespace
}  // namespace executor::hil

int main(int argc, char** argv) { return executor::run_tool(executor::hil::run, argc, argv); }
