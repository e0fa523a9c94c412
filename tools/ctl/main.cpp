#include <unistd.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>

#include "src/iceoryx/guard.hpp"
#include "src/support/file.hpp"
#include "src/support/stop_signals.hpp"
#include "src/support/text.hpp"
#include "src/support/usage.hpp"
#include "tools/ctl/buses.hpp"
#include "tools/ctl/compare.hpp"
#include "tools/ctl/convert.hpp"
#include "tools/ctl/decode.hpp"
#include "tools/ctl/doctor/doctor.hpp"
#include "tools/ctl/live.hpp"
#include "tools/ctl/play.hpp"
#include "tools/ctl/plot.hpp"
#include "tools/ctl/record.hpp"
#include "tools/ctl/signal_table.hpp"
#include "tools/ctl/stats.hpp"
#include "tools/ctl/tune.hpp"
#include "tools/ctl/uds.hpp"
#include "tools/ctl/watch.hpp"

namespace executor::ctl {
namespace {

using namespace std::chrono_literals;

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

CLI::Option* add_dbc_files(CLI::App& app, std::vector<std::string>& files) {
    return add_list(app, "--dbc", files, "[NAME=]FILE", "A DBC file, for one interface or for all; repeatable");
}

void add_view_flags(CLI::App& app, const char* unit, bool& json, std::uint64_t& count) {
    app.add_flag("--json", json, std::string{"Print a line of JSON for each "} + unit);
    app.add_option("-n,--count", count, "Stop after this many")->type_name("N")->check(CLI::PositiveNumber);
}

template <class Value>
Value value_of_flag(const char* flag, const Result<Value>& parsed) {
    if (!parsed) throw CLI::ValidationError{flag, parsed.error().message + "; " + parsed.error().hint};
    return *parsed;
}

/// Calls `take` with each value of the flag. One template of the library serves all, since each is slow to compile.
CLI::Option* add_parsed(CLI::App& app, const char* flag, const char* value_name, const char* help,
                        const std::function<void(const std::string&)>& take) {
    const CLI::callback_t take_all = [take](const CLI::results_t& values) {
        for (const std::string& value : values) take(value);
        return true;
    };
    return app.add_option(flag, take_all, help)->type_name(value_name);
}

void add_duration(CLI::App& app, const char* flag, Duration& duration, Duration least, const char* help) {
    add_parsed(app, flag, "TIME", help, [=, &duration](const std::string& text) {
        duration = value_of_flag(flag, parse_duration(text));
        if (duration < least) throw CLI::ValidationError{flag, "it must be at least " + format_duration(least)};
    });
}

void add_selection(CLI::App& app, Selection& selection) {
    add_parsed(app, "--from", "TIME", "Begin there: 10s after the first frame, or at a stamp such as 1712.5",
               [&](const std::string& text) { selection.from = value_of_flag("--from", Moment::parse(text)); });
    add_parsed(app, "--to", "TIME", "End before that",
               [&](const std::string& text) { selection.to = value_of_flag("--to", Moment::parse(text)); });
    add_parsed(app, "--id", "ID", "Only this id in hex, or a range such as 700..7FF; repeatable",
               [&](const std::string& text) { selection.ids.push_back(value_of_flag("--id", IdRange::parse(text))); })
        ->take_all()
        ->delimiter(',');
    add_parsed(app, "--interface", "LOGGED[=NAME]", "Only this interface, renamed if NAME is given; repeatable",
               [&](const std::string& text) {
                   selection.interfaces.push_back(value_of_flag("--interface", ChosenInterface::parse(text)));
               })
        ->take_all();
}

void add_signals(CLI::App& app, std::vector<std::string>& dbc_files, std::vector<std::string>& signals) {
    add_dbc_files(app, dbc_files)->required();
    app.add_option("SIGNAL", signals, "[[INTERFACE.]MESSAGE.]SIGNAL, with * for any text");
}

void add_decode(CLI::App& app, Work& work) {
    const auto options = std::make_shared<DecodeOptions>();
    app.add_option("LOG", options->log, "The log")->required();
    add_dbc_files(app, options->dbc_files);
    add_list(app, "--interface", options->interfaces, "NAME", "Decode only this interface; repeatable");
    add_parsed(
        app, "--isotp", "ID", "Join ISO-TP on this id or range in hex too, beside those of ISO 15765-4; repeatable",
        [=](const std::string& text) { options->isotp_ids.push_back(value_of_flag("--isotp", IdRange::parse(text))); })
        ->take_all()
        ->delimiter(',');
    app.add_flag("--extended-addressing", options->has_address_byte, std::string{"Those frames begin with an address"});
    CLI::Option* json = app.add_flag("--json")->description("Print a line of JSON for each frame");
    const CLI::Option* csv = app.add_flag("--csv")->description("Print a row of CSV for each signal")->excludes(json);
    app.callback([=, &work] {
        if (options->dbc_files.empty() && options->isotp_ids.empty()) throw CLI::RequiredError{"--dbc"};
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
    app.add_option("LOG", options->inputs, "The logs to read, and then the one to write")->required();
    add_selection(app, options->selection);
    add_list(app, "--dbc", options->dbc_files, "[NAME=]FILE",
             "Add the signals of this DBC file to an .mcap; repeatable");
    app.callback([=, &work] {
        if (options->inputs.size() < 2) throw CLI::ValidationError{"name the log to read, and the one to write"};
        options->output = options->inputs.back();
        options->inputs.pop_back();
        work = [=](Console& console) { return convert(*options, console); };
    });
}

void add_stats(CLI::App& app, Work& work) {
    struct Options {
        std::string log;
        std::string system;
        std::vector<std::string> dbc_files;
        std::vector<Bitrate> bitrates;
        Selection selection;
        bool json = false;
    };
    const auto options = std::make_shared<Options>();
    app.add_option("LOG", options->log, "The log")->required();
    CLI::Option* const dbc = add_dbc_files(app, options->dbc_files);
    app.add_option("--system", options->system, "Take DBC files, bit rates and protections from a system file")
        ->type_name("FILE")
        ->excludes(dbc);
    add_parsed(
        app, "--bitrate", "[NAME=]RATE[:DATA]", "For the load, of one interface or of all (500k:2M); repeatable",
        [=](const std::string& text) { options->bitrates.push_back(value_of_flag("--bitrate", Bitrate::parse(text))); })
        ->take_all();
    add_selection(app, options->selection);
    app.add_flag("--json", options->json, std::string{"Print JSON"});
    const Work print = [=](Console& console) -> Result<void> {
        auto facts = options->system.empty() ? BusFacts{} : read_system_facts(options->system);
        EXECUTOR_TRY(facts);
        if (!options->dbc_files.empty()) {
            auto buses = read_dbc_files(options->dbc_files, console);
            EXECUTOR_TRY(buses);
            facts->buses = std::move(*buses);
        }
        for (const Bitrate& bitrate : options->bitrates) facts->bitrates.push_back(bitrate);
        const auto stats = gather_stats(options->log, options->selection, *facts, console);
        EXECUTOR_TRY(stats);
        console.hide_progress();
        EXECUTOR_TRY(write_output(options->json ? stats_json(*stats) : stats_text(*stats)));
        return stats->outcome;
    };
    app.callback([=, &work] { work = print; });
}

void add_table(CLI::App& app, Work& work) {
    const auto options = std::make_shared<TableOptions>();
    app.add_option("LOG", options->log, "The log")->required();
    add_signals(app, options->dbc_files, options->signals);
    add_duration(app, "--every", options->every, 10us, "The time from row to row (100ms)");
    add_duration(app, "--max-age", options->max_age, 0us, "Leave a cell empty if its value is older");
    add_selection(app, options->selection);
    app.callback([=, &work] {
        work = [=](Console& console) {
            if (::isatty(STDOUT_FILENO) == 1) console.hide_progress();
            return tabulate(*options, write_output, console);
        };
    });
}

void add_compare(CLI::App& app, Work& work) {
    const auto options = std::make_shared<CompareOptions>();
    app.add_option("A", options->logs[0], "A log")->required();
    app.add_option("B", options->logs[1], "Another")->required();
    add_signals(app, options->dbc_files, options->signals);
    add_list(app, "--ignore", options->ignored, "SIGNAL", "Leave this signal out; repeatable");
    add_parsed(app, "--tolerance", "[SIGNAL=]X[%]", "How far values may be apart (0); repeatable",
               [=](const std::string& text) {
                   options->tolerances.push_back(value_of_flag("--tolerance", Tolerance::parse(text)));
               })
        ->take_all();
    add_duration(app, "--within", options->within, 0us, "How far their times may be apart (1ms)");
    app.add_flag("--same-clock", options->same_clock,
                 std::string{"Go by the stamps, and not from each log's first frame"});
    add_selection(app, options->selection);
    const CLI::Option* json = app.add_flag("--json")->description("Print JSON");
    app.callback([=, &work] {
        work = [=, is_json = json->count() > 0](Console& console) -> Result<void> {
            const auto comparison = compare(*options, console);
            EXECUTOR_TRY(comparison);
            console.hide_progress();
            EXECUTOR_TRY(write_output(is_json ? comparison_json(*comparison) : comparison_text(*comparison)));
            if (comparison->is_equal()) return {};
            return Error{"'" + options->logs[0] + "' and '" + options->logs[1] + "' differ",
                         "--tolerance, --within and --ignore allow what is meant to differ"};
        };
    });
}

void add_plot(CLI::App& app, Work& work) {
    const auto options = std::make_shared<PlotOptions>();
    app.add_option("LOG", options->log, "The log")->required();
    add_signals(app, options->dbc_files, options->signals);
    app.add_option("-o,--output", options->page, "The page to write")->type_name("FILE.html")->required();
    add_selection(app, options->selection);
    app.callback([=, &work] { work = [=](Console& console) { return plot(*options, console); }; });
}

void add_watch(CLI::App& app, Work& work) {
    const auto options = std::make_shared<WatchOptions>();
    add_list(app, "--interface", options->interfaces, "NAME", "An interface to listen on; repeatable")->required();
    add_signals(app, options->dbc_files, options->signals);
    add_duration(app, "--every", options->every, 10ms, "The time from view to view (500ms)");
    add_view_flags(app, "view", options->json, options->count);
    app.callback([=, &work] {
        refuse_repeats(options->interfaces);
        options->redraws = !options->json && options->count != 1 && ::isatty(STDOUT_FILENO) == 1;
        work = [=](Console& console) {
            stop_at_signals();
            const auto open = [](const std::string& interface) { return open_bus(interface, "--interface NAME"); };
            return watch(*options, open, write_output, console);
        };
    });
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
        if (*timed) options->duration = value_of_flag("--duration", parse_duration(*duration));
        work = std::bind_front(record, *options);
    });
}

std::shared_ptr<LiveOptions> add_live_flags(CLI::App& app, const char* unit) {
    auto options = std::make_shared<LiveOptions>();
    add_view_flags(app, unit, options->json, options->count);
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

void add_uds(CLI::App& app, Work& work) {
    const auto options = std::make_shared<UdsOptions>();
    app.add_option("VERB", options->verb, "read [NAME...], write NAME VALUE, faults, clear [FAULT...], or raw BYTES")
        ->required()
        ->check(CLI::IsMember({"read", "write", "faults", "clear", "raw"}));
    app.add_option("ARGUMENT", options->arguments, "Names from the system file, or numbers");
    app.add_option("--system", options->system, "The system file that has the ids and names")
        ->type_name("FILE")
        ->required();
    app.add_option("--interface", options->interface, "Another than that of the file")->type_name("NAME");
    app.add_option("--key-program", options->key_program, "Gets a seed in hexadecimal, and prints its key")
        ->type_name("FILE");
    app.add_flag("--functional", options->is_functional, std::string{"Send a raw request to all"});
    add_duration(app, "--within", options->within, 1ms, "How long to wait for a response (1s)");
    app.callback([=, &work] {
        if (options->is_functional && options->verb != "raw")
            throw CLI::ValidationError{"--functional is only for raw"};
        const auto open = [](const std::string& interface) { return open_bus(interface, "--interface NAME"); };
        work = [=](Console&) { return talk_uds(*options, open, write_output); };
    });
}

void add_doctor(CLI::App& app, Work& work) {
    const auto options = std::make_shared<DoctorOptions>();
    const auto length = std::make_shared<std::string>("10s");
    app.add_option("FILE", options->file, "The system file")->required();
    add_list(app, "--interface", options->interfaces, "CHANNEL=NAME", "Put a channel on another interface; repeatable");
    app.add_option("--dds-interface", options->dds_interface, "Put DDS on another network interface")
        ->type_name("NAME");
    CLI::Option* const measure =
        app.add_flag("--measure")->description("Print this machine's overheads, for its target file");
    app.add_option("--duration", *length, "How long to measure (10s)")->type_name("TIME")->needs(measure);
    app.callback([=, &work] {
        if (*measure) options->measure = value_of_flag("--duration", parse_duration(*length));
        work = [=](Console&) { return doctor(*options, write_output); };
    });
}

int run(int argc, const char* const* argv) {
    CLI::App app{
        "Checks a machine, looks into a running system, and works with CAN logs. A log's extension gives its format: "
        ".mcap, .asc, .blf, .trc (read only), and the text of `candump -L` for .log and unknown ones. One that is read "
        "may "
        "have .gz after that."};
    app.require_subcommand(1);
    Work work;
    add_decode(*app.add_subcommand("decode", "Print the signals in a log"), work);
    add_convert(*app.add_subcommand("convert", "Cut, filter or merge logs, or write one in another format"), work);
    add_stats(*app.add_subcommand("stats", "Print a log's bus load, and each id's period, gaps and faults"), work);
    add_table(*app.add_subcommand("table", "Print CSV with a column for each signal of a log"), work);
    add_compare(*app.add_subcommand("compare", "Compare two logs, signal by signal"), work);
    add_plot(*app.add_subcommand("plot", "Write a page with charts of a log's signals"), work);
    add_watch(*app.add_subcommand("watch", "Show the signals on CAN interfaces as they change"), work);
    add_play(*app.add_subcommand("play", "Send a log's frames onto CAN interfaces"), work);
    add_record(*app.add_subcommand("record", "Write the frames of CAN interfaces into a log"), work);
    add_doctor(*app.add_subcommand("doctor", "Try what a system needs of this machine, and change nothing"), work);
    add_top(*app.add_subcommand("top", "Show the load, times and losses of a running system"), work);
    add_echo(*app.add_subcommand("echo", "Show a topic's samples and their rate"), work);
    add_tune(*app.add_subcommand("get", "Print a running system's parameters, as a file for --parameters"), work);
    add_tune(*app.add_subcommand("set", "Change live parameters of a running system"), work);
    add_uds(*app.add_subcommand("uds", "Read, write and clear over a bus, as a workshop's tester does"), work);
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
