#include <unistd.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>

#include "src/iceoryx/guard.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "src/support/usage.hpp"
#include "tools/ctl/convert.hpp"
#include "tools/ctl/decode.hpp"
#include "tools/ctl/doctor/doctor.hpp"
#include "tools/ctl/live.hpp"
#include "tools/ctl/play.hpp"
#include "tools/ctl/record.hpp"
#include "tools/ctl/tune.hpp"

namespace executor::ctl {
namespace {

/// The work of the subcommand that was chosen. Each add_...() below sets it once its own flags are parsed.
using Work = std::function<Result<void>(Console&)>;

/// An option that is given once for each value.
CLI::Option* add_list(CLI::App& app, const char* flag, std::vector<std::string>& values, const char* value_name,
                      const char* help) {
    return app.add_option(flag, values, help)->type_name(value_name)->allow_extra_args(false);
}

void refuse_repeats(const std::vector<std::string>& interfaces) {
    for (const std::string& interface : interfaces) {
        if (std::ranges::count(interfaces, interface) > 1)
            throw CLI::ValidationError{"--interface names '" + interface + "' twice"};
    }
}

Result<void> write_output(std::string_view text) {
    const int code = write_all(STDOUT_FILENO, text);
    return code == 0 ? Result<void>{} : write_error("standard output", code);
}

void add_decode(CLI::App& app, Work& work) {
    const auto options = std::make_shared<DecodeOptions>();
    app.add_option("LOG", options->log, "The log")->required();
    add_list(app, "--dbc", options->dbc_files, "[NAME=]FILE", "A DBC file, for one interface or for all; repeatable")
        ->required();
    add_list(app, "--interface", options->interfaces, "NAME", "Decode only this interface; repeatable");
    CLI::Option* json = app.add_flag("--json")->description("Print a line of JSON for each frame");
    const CLI::Option* csv = app.add_flag("--csv")->description("Print a row of CSV for each signal")->excludes(json);
    app.callback([=, &work] {
        options->style = *json ? Style::json : *csv ? Style::csv : Style::table;
        work = [=](Console& console) -> Result<void> {
            if (::isatty(STDOUT_FILENO) == 1) console.hide_progress();  // it would tear the output
            EXECUTOR_TRY(decode(*options, write_output, console));
            return {};
        };
    });
}

void add_convert(CLI::App& app, Work& work) {
    const auto options = std::make_shared<ConvertOptions>();
    app.add_option("IN", options->input, "The log to read")->required();
    app.add_option("OUT", options->output, "The log to write")->required();
    app.callback([=, &work] { work = std::bind_front(convert, *options); });
}

void add_play(CLI::App& app, Work& work) {
    const auto options = std::make_shared<PlayOptions>();
    const auto routes = std::make_shared<std::vector<std::string>>();
    app.add_option("LOG", options->log, "The log")->required();
    add_list(app, "--interface", *routes, "LOGGED[=NAME]",
             "Play only this interface of the log, onto NAME if that is given; repeatable");
    app.add_option("--speed", options->speed, "Play at X times the log's pace")->type_name("X");
    app.callback([=, &work] {
        if (!(options->speed >= 1e-3 && options->speed <= 1e6))
            throw CLI::ValidationError{"--speed takes a factor from 0.001 to 1000000"};
        std::vector<std::string> logged;
        for (const std::string& route : *routes) {
            const std::size_t equals = route.find('=');
            if (equals == 0 || equals + 1 == route.size() || route.empty())
                throw CLI::ValidationError{"--interface cannot take '" + route + "'; write LOGGED=NAME"};
            options->routes.push_back({logged.emplace_back(route, 0, equals), route.substr(equals + 1)});
        }
        refuse_repeats(logged);
        work = std::bind_front(play, *options);
    });
}

void add_record(CLI::App& app, Work& work) {
    const auto options = std::make_shared<RecordOptions>();
    const auto duration = std::make_shared<std::string>();
    app.add_option("LOG", options->log, "The log to write")->required();
    add_list(app, "--interface", options->interfaces, "NAME", "An interface to record; repeatable")->required();
    const CLI::Option* timed =
        app.add_option("--duration", *duration, "Stop after this time, such as 10s")->type_name("TIME");
    app.callback([=, &work] {
        if (options->log.empty()) throw CLI::ValidationError{"the log's name is empty"};
        refuse_repeats(options->interfaces);
        if (*timed) {
            const auto parsed = parse_duration(*duration);
            if (!parsed) throw CLI::ValidationError{"--duration", parsed.error().message + "; " + parsed.error().hint};
            options->duration = *parsed;
        }
        work = std::bind_front(record, *options);
    });
}

std::shared_ptr<LiveOptions> add_live_flags(CLI::App& app, const char* unit) {
    auto options = std::make_shared<LiveOptions>();
    app.add_flag("--json", options->json, std::string{"Print a line of JSON for each "} + unit);
    app.add_option("-n,--count", options->count, "Stop after this many")->type_name("N")->check(CLI::PositiveNumber);
    return options;
}

void add_top(CLI::App& app, Work& work) {
    const auto options = add_live_flags(app, "view");
    app.add_option("SYSTEM", options->system, "Its name, if several are running");
    app.callback([=, &work] {
        options->redraws = !options->json && options->count != 1 && ::isatty(STDOUT_FILENO) == 1;
        work = [=](Console&) { return top(*options, write_output); };
    });
}

void add_echo(CLI::App& app, Work& work) {
    const auto options = add_live_flags(app, "sample");
    app.add_option("TOPIC", options->topic, "The topic")->required();
    app.add_option("--system", options->system, "Its system, if several are running")->type_name("NAME");
    app.callback([=, &work] { work = [=](Console& console) { return echo(*options, write_output, console); }; });
}

void add_tune(CLI::App& app, Work& work) {
    const auto options = std::make_shared<TuneOptions>(TuneOptions{app.get_name(), {}, {}});
    const bool sets = options->verb == "set";
    app.add_option(sets ? "CHANGE" : "NAME", options->arguments,
                   sets ? "TASK.PARAMETER=VALUE; all are made, or none" : "Only this task, or TASK.PARAMETER")
        ->required(sets);
    app.add_option("--system", options->system, "Its name, if several are running")->type_name("NAME");
    app.callback([=, &work] { work = [=](Console&) { return tune(*options, write_output); }; });
}

void add_doctor(CLI::App& app, Work& work) {
    const auto options = std::make_shared<DoctorOptions>();
    const auto length = std::make_shared<std::string>("10s");
    app.add_option("FILE", options->file, "The system file")->required();
    add_list(app, "--interface", options->interfaces, "CHANNEL=NAME", "Put a channel on another interface; repeatable");
    CLI::Option* const measure =
        app.add_flag("--measure")->description("Print this machine's overheads, for its target file");
    app.add_option("--duration", *length, "How long to measure (10s)")->type_name("TIME")->needs(measure);
    app.callback([=, &work] {
        const auto parsed = parse_duration(*length);
        if (!parsed) throw CLI::ValidationError{"--duration", parsed.error().message + "; " + parsed.error().hint};
        if (*measure) options->measure = *parsed;
        work = [=](Console&) { return doctor(*options, write_output); };
    });
}

int run(int argc, const char* const* argv) {
    CLI::App app{
        "Checks a machine, looks into a running system, and works with CAN logs. A log's extension gives its format: "
        ".asc, .blf, .trc (read only), and the text of `candump -L` for .log and unknown ones."};
    app.require_subcommand(1);
    Work work;
    add_decode(*app.add_subcommand("decode", "Print the signals in a log"), work);
    add_convert(*app.add_subcommand("convert", "Write a log in another format"), work);
    add_play(*app.add_subcommand("play", "Send a log's frames onto CAN interfaces"), work);
    add_record(*app.add_subcommand("record", "Write the frames of CAN interfaces into a log"), work);
    add_doctor(*app.add_subcommand("doctor", "Try what a system needs of this machine, and change nothing"), work);
    add_top(*app.add_subcommand("top", "Show the load, times and losses of a running system"), work);
    add_echo(*app.add_subcommand("echo", "Show a topic's samples and their rate"), work);
    add_tune(*app.add_subcommand("get", "Print a running system's parameters, as a file for --parameters"), work);
    add_tune(*app.add_subcommand("set", "Change live parameters of a running system"), work);
    if (const auto status = parse_or_explain(app, argc, argv)) return *status;

    Console console;
    const Result<void> done = work(console);
    console.hide_progress();
    const int status = done ? exit_fine : complain(done.error());
    if (ipc::has_lost_thread()) ::_exit(status);
    return status;
}

}  // namespace
}  // namespace executor::ctl

int main(int argc, char** argv) { return executor::run_tool(executor::ctl::run, argc, argv); }
