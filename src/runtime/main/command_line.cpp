#include "src/runtime/main/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "src/support/backend_names.hpp"
#include "src/support/text.hpp"
#include "src/support/usage.hpp"

namespace executor::runtime {

std::optional<int> CommandLine::parse(int argc, const char* const* argv) {
    CLI::App app{
        fmt::format("Runs the system '{}' until Ctrl-C, the end of --replay, or --duration.", options_.config.name)};
    const auto add_path = [&](const char* flag, std::filesystem::path& path, const char* kind, const char* help) {
        app.add_option_function<std::string>(
               flag, [&path](const std::string& text) { path = text; }, help)
            ->type_name(kind)
            ->check([](const std::string& text) { return text.empty() ? "the file name is empty" : ""; });
    };
    add_path("--replay", options_.replay, "LOG", "Take the input from a log, in virtual time, as fast as it goes");
    app.add_option("--speed", options_.speed, "Replay in real time, at X times the log's pace")->type_name("X");
    add_path("--record", options_.record, "LOG", "Record the frames received and sent; in an .mcap, the topics too");
    add_path("--record-sent", options_.record_sent, "LOG", "Record the frames sent");
    app.add_option("--interface", interfaces_, "Put a channel on another interface")->type_name("CHANNEL=NAME");
    app.add_option("--dds-interface", dds_interface_, "Put DDS on another network interface")->type_name("NAME");
    add_path("--dds-config", dds_config_, "FILE", "Give Cyclone DDS this configuration, in place of the built-in one");
    app.add_option("--receive", receives_, "Wait for a polled topic's samples instead")->type_name("TOPIC=wait");
    app.add_option("--set", settings_, "Give a parameter another value")->type_name("TASK.PARAMETER=VALUE");
    add_path("--parameters", parameter_file_, "FILE",
             "Take the parameters from a file, as `executor-ctl get` prints it");
    add_path("--state", options_.state_folder, "FOLDER", "Keep the stored topics there");
    app.add_option("--backend", backend_, "Use this GPU backend or fail: cuda, opencl or host")->type_name("NAME");
    app.add_option("--duration", duration_, "Stop after this time, such as 10s")->type_name("TIME");
    app.add_flag("--best-effort", options_.best_effort, "Run even without realtime priority, cores or locked memory");
    app.add_flag("--export", options_.export_topics,
                 "Publish the topics over iceoryx in virtual time too, and the status of a system with none");
    add_path("--stats", options_.stats, "FILE", "Write counters and latencies as JSON at the end");
    add_path("--trace", options_.trace, "FILE", "Write every run and chain into a trace that Perfetto opens");
    add_path("--flight-recorder", options_.flight_folder, "FOLDER",
             "On a miss, a fault or SIGUSR1, write the last seconds of input there");
    app.add_option("--flight-length", flight_length_, "How much of it to keep (5s)")
        ->type_name("TIME")
        ->needs("--flight-recorder");
    add_path("--safe-state", options_.safe_state, "FILE", "Keep what --send-substitutes needs in a file under /run");
    app.add_flag("--send-substitutes", options_.sends_owed_substitutes,
                 "Only send the substitutes, if the run with that --safe-state was killed")
        ->needs("--safe-state");
    app.add_option("--time-scale", options_.time_scale, "Run the system's clock X times slower, on an emulated machine")
        ->type_name("X");
    app.add_flag("--strict", options_.strict,
                 "End with an error if a channel or task thread makes a system call of its own");
    app.add_option("--rig", options_.rig, "For executor-hil: take orders on this socket")->type_name("FD");
    app.add_flag("--lockstep", options_.lockstep, "For executor-hil: take frames and virtual time from it too");
    app.add_flag("--rig-publishes", options_.rig_publishes, "For executor-hil: and the topics of other processes")
        ->needs("--rig");
    const std::string version =
        fmt::format("{} {:016x}, {}", options_.config.name, options_.config.hash, release_name());
    if (const auto status = parse_or_explain(app, argc, argv, version)) return status;
    if (const auto applied = apply(); !applied) return complain(applied.error(), exit_usage);
    return std::nullopt;
}

Result<void> CommandLine::apply() {
    for (const std::string& assignment : interfaces_) EXECUTOR_TRY(options_.set_interface(assignment));
    for (const std::string& assignment : receives_) EXECUTOR_TRY(options_.set_receive(assignment));
    EXECUTOR_TRY(options_.set_dds(dds_interface_, dds_config_));
    if (!parameter_file_.empty()) EXECUTOR_TRY(options_.load_parameters(parameter_file_));
    for (const std::string& assignment : settings_) EXECUTOR_TRY(options_.set_parameter(assignment));
    if (backend_) {
        options_.backend = gpu::backend_named(*backend_);
        if (!options_.backend)
            return Error{fmt::format("there is no backend '{}'", *backend_), "choose cuda, opencl or host"};
    }
    if (duration_) {
        const auto duration = parse_duration(*duration_);
        if (!duration) return Error{"--duration " + duration.error().message, duration.error().hint};
        options_.duration = *duration;
    }
    if (flight_length_) {
        const auto length = parse_duration(*flight_length_);
        if (!length) return Error{"--flight-length " + length.error().message, length.error().hint};
        options_.flight_length = *length;
    }
    return options_.check();
}

}  // namespace executor::runtime
