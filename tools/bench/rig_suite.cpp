#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "src/support/scratch.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/comparison.hpp"

namespace executor::bench {
namespace {

/// The median of several runs.
Result<Duration> time_command(const std::vector<std::string>& command, int runs) {
    Samples times;
    for (int run = 0; run < runs; ++run) {
        const Time began = monotonic_now();
        if (!Child{command}.succeeds()) return Error{fmt::format("{} {} failed", command[0], command[1])};
        times.push_back(monotonic_now() - began);
    }
    return summarise(times).p50;
}

Result<void> write_scenario(const std::filesystem::path& path, std::string_view rest) {
    return write_file(path, fmt::format("format: 1\nsystem: {}/config/collision_warning/system.yaml\n"
                                        "parameters: {{predict.futures: 16}}\n{}\n",
                                        EXECUTOR_SOURCE_DIR, rest));
}

/// With the start of both programs. While the rig awaits an answer it moves in short steps, which is its slowest.
Result<void> report_scenario_pace(const Report& report) {
    const Scratch folder;
    for (const auto& [name, step] :
         {std::pair{"scenario, watching", "always: {signal: vehicle.CollisionWarning.State, is: Clear, for: 60s}"},
          {"scenario, awaiting an answer", "expect: {signal: vehicle.Speed.Speed, is: 100, within: 61s}"}}) {
        EXECUTOR_TRY(write_scenario(
            folder / "pace.yaml",
            fmt::format("steps:\n- wait: 100ms\n- ramp: {{signal: vehicle.Speed.Speed, to: 100, over: 60s}}\n- {}",
                        step)));
        const auto took = time_command({"bin/executor-hil", "run", folder / "pace.yaml", "--logs", folder / "logs"}, 5);
        EXECUTOR_TRY(took);
        const double pace = 60e6 / microseconds(*took);
        report({name, "x", "real time", "at least 100x", pace, 1, pace >= 100,
                "60 s of the reference system with 16 futures, the median of 5 runs; " + describe_cpu()});
    }
    return {};
}

Result<void> report_side_by_side(const Report& report) {
    const Scratch folder;
    EXECUTOR_TRY(
        write_scenario(folder / "sweep.yaml",
                       "sweep: {speed: {from: 10, to: 160, step: 10}}\nsteps:\n- set: {vehicle.Speed.Speed: $speed}\n"
                       "- wait: 100ms\n- always: {signal: vehicle.CollisionWarning.State, is: Clear, for: 30s}"));
    std::vector<std::string> command{"bin/executor-hil", "run", folder / "sweep.yaml", "--logs", folder / "logs"};
    const auto together = time_command(command, 3);
    EXECUTOR_TRY(together);
    command.insert(command.end(), {"--jobs", "1"});
    const auto in_turn = time_command(command, 3);
    EXECUTOR_TRY(in_turn);
    report({"a sweep, side by side",
            "ms",
            "--jobs 1",
            "",
            microseconds(*together) / 1000,
            microseconds(*in_turn) / 1000,
            {},
            "16 cases of 30 s, the median of 3 runs; " + describe_cpu()});
    return {};
}

Result<void> report_judging(const Report& report) {
    const Scratch folder;
    EXECUTOR_TRY(write_scenario(folder / "drive.yaml", R"(steps:
- wait: 100ms
- ramp: {signal: vehicle.Speed.Speed, to: 100, over: 1h}
- always: {signal: vehicle.CollisionWarning.State, is: Clear}
- never: {signal: radar.Track0.Distance, above: {signal: vehicle.Speed.Speed, plus: 1}}
- protected: {message: vehicle.Speed}
- whenever: {message: radar.Track15, then: {message: vehicle.CollisionWarning}, within: 20ms}
- wait: 1h)"));
    EXECUTOR_TRY(
        time_command({"bin/executor-hil", "run", folder / "drive.yaml", "--logs", folder / "", "--keep-logs"}, 1));
    const std::string log = folder / "collision_warning.drive.log";
    const auto text = read_file(log, std::size_t{1} << 30U);
    EXECUTOR_TRY(text);
    const auto frames = static_cast<double>(std::ranges::count(*text, '('));
    const auto judging = time_command({"bin/executor-hil", "run", folder / "drive.yaml", "--log", log}, 3);
    const auto reading = time_command({"bin/executor-ctl", "stats", log}, 3);
    EXECUTOR_TRY(judging);
    EXECUTOR_TRY(reading);
    const double pace = frames / microseconds(*judging);
    report({"four watches on a recording", "M/s", "executor-ctl stats", "at least 1 M/s", pace,
            frames / microseconds(*reading), pace >= 1,
            fmt::format("{:.0f} frames of an hour, the median of 3 runs; {}", frames, describe_cpu())});
    return {};
}

Result<void> report_closed_loop(const Report& report) {
    const Scratch folder;
    Figure figure{.name = "a step of a closed loop", .baseline_name = "a bare exchange with cat"};
    const std::string script = EXECUTOR_SOURCE_DIR "/tools/bench/closed_loop.py";
    if (!Child{{"/usr/bin/env", "python3", "-B", script, build_folder() / "examples/cruise", folder / "steps.json"}}
             .succeeds()) {
        figure.note = "tools/bench/closed_loop.py failed; it needs Python 3.10";
        report_latency(report, figure, std::nullopt, {});
        return {};
    }
    const auto text = read_file(folder / "steps.json", std::size_t{1} << 24U);
    EXECUTOR_TRY(text);
    const nlohmann::json steps = nlohmann::json::parse(*text);
    const auto samples_of = [&](const char* side) {
        Samples samples;
        for (const auto& nanoseconds : steps.at(side)) samples.emplace_back(nanoseconds.get<std::int64_t>());
        return samples;
    };
    const Samples ours = samples_of("ours");
    figure.note = fmt::format(
        "{} steps of 10 ms of the cruise example, from Python, with 7 signals set and 1 read; the rig "
        "and the program spin up to 100 us for each line; {}",
        ours.size(), describe_cpu());
    report_latency(report, figure, Comparison{summarise(ours), summarise(samples_of("bare"))}, {});
    const double pace = 1e4 * static_cast<double>(ours.size()) / microseconds(std::reduce(ours.begin(), ours.end()));
    report({"a closed loop", "x", "real time", "at least 50x", pace, 1, pace >= 50, figure.note});
    return {};
}

}  // namespace

Result<void> run_rig_suite(const Settings& /*settings*/, const Report& report) {
    EXECUTOR_TRY(report_closed_loop(report));
    EXECUTOR_TRY(report_scenario_pace(report));
    EXECUTOR_TRY(report_side_by_side(report));
    return report_judging(report);
}

}  // namespace executor::bench
