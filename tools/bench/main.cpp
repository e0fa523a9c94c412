#include <fmt/format.h>

#include <array>
#include <exception>
#include <nlohmann/json.hpp>
#include <utility>

#include "src/runtime/system/system.hpp"
#include "src/support/text.hpp"
#include "src/support/usage.hpp"
#include "tools/bench/figure.hpp"

namespace executor::bench {

#ifndef EXECUTOR_HAS_DDS
Result<void> run_dds_suite(const Settings& /*settings*/, const Report& report) {
    report({.name = "every figure", .note = "needs Cyclone DDS 0.10"});
    return {};
}
#endif

namespace {

struct Suite {
    const char* name;
    Result<void> (*run)(const Settings&, const Report&);
};

constexpr std::array suites{Suite{"pool", run_pool_suite},
                            Suite{"realtime", run_realtime_suite},
                            Suite{"gpu", run_gpu_suite},
                            Suite{"chain", run_chain_suite},
                            Suite{"stage", run_stage_suite},
                            Suite{"services", run_services_suite},
                            Suite{"can", run_can_suite},
                            Suite{"logs", run_logs_suite},
                            Suite{"observe", run_observe_suite},
                            Suite{"placement", run_placement_suite},
                            Suite{"networks", run_networks_suite},
                            Suite{"rig", run_rig_suite},
                            Suite{"dds", run_dds_suite}};

void print_json(const Suite& suite, const Figure& figure) {
    using Json = nlohmann::ordered_json;
    const auto or_null = [](const auto& optional) { return optional ? Json(*optional) : Json(); };
    const Json line{{"suite", suite.name},
                    {"name", figure.name},
                    {"value", or_null(figure.value)},
                    {"unit", figure.unit},
                    {"baseline", or_null(figure.baseline)},
                    {"baseline_name", figure.baseline_name},
                    {"goal", figure.goal.empty() ? Json() : Json(figure.goal)},
                    {"met", or_null(figure.met)},
                    {"note", figure.note},
                    {"build", EXECUTOR_BUILD}};
    fmt::print("{}\n", line.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void print_text(const Suite& suite, const Figure& figure, std::string& last_note) {
    if (figure.note != std::exchange(last_note, figure.note))
        fmt::print("\n{}: {} ({})\n", suite.name, figure.note, EXECUTOR_BUILD);
    if (!figure.value) return fmt::print("  {:<48} not run\n", figure.name);
    const std::string verdict = figure.met ? fmt::format("{}: {}", *figure.met ? "met" : "MISSED", figure.goal) : "";
    fmt::print("  {:<48} {:>9.4g} {:<5} {:>9.4g} {:<28} {}\n", figure.name, *figure.value, figure.unit,
               figure.baseline.value_or(0), figure.baseline_name, verdict);
}

int run(int argc, const char* const* argv) {
    std::vector<std::string> known(suites.size());
    std::ranges::transform(suites, known.begin(), &Suite::name);
    std::vector<std::string> chosen;
    std::string drive;
    std::string length = "60s";
    std::string plot;
    std::vector<std::string> networks;
    bool json = false;
    CLI::App app{"Measures each figure beside its baseline. Exits with 1 if a goal is missed."};
    app.add_option("SUITE", chosen, "The suites to run; all if none is named")->check(CLI::IsMember(known));
    app.add_flag("--json", json, "Print a line of JSON for each figure");
    app.add_option("--drive", drive, "A recording for 'chain', 'can' and 'logs', in place of the simulated drive")
        ->type_name("LOG");
    app.add_option("--length", length, "How much of the drive to run (60s)")->type_name("TIME");
    app.add_option("--plot", plot, "Draw the latencies of 'chain' into a new SVG file")
        ->type_name("FILE")
        ->check(CLI::NonexistentPath);
    app.add_option("--network", networks, "An ONNX file with its weights inside, for 'networks'; repeatable")
        ->type_name("FILE")
        ->allow_extra_args(false)
        ->check(CLI::ExistingFile);
    if (const auto status = parse_or_explain(app, argc, argv)) return *status;
    const auto duration = parse_duration(length);
    if (!duration) return complain(duration.error(), exit_usage);

    runtime::prepare_cuda(runtime::detail::generated_system);
    ask_pocl_for_two_devices();
    bool missed = false;
    std::string last_note;
    for (const Suite& suite : suites) {
        if (!chosen.empty() && std::ranges::count(chosen, suite.name) == 0) continue;
        const auto ran =
            suite.run({drive, *duration, plot, {networks.begin(), networks.end()}}, [&](const Figure& figure) {
                json ? print_json(suite, figure) : print_text(suite, figure, last_note);
                std::fflush(stdout);
                missed = missed || figure.met == false;
            });
        if (!ran) return complain(ran.error());
    }
    return missed ? exit_failed : exit_fine;
}

}  // namespace
}  // namespace executor::bench

int main(int argc, char** argv) { return executor::run_tool(executor::bench::run, argc, argv); }
