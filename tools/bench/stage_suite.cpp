#include <fstream>
#include <thread>

#include <fmt/format.h>

#include "src/support/scratch.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/comparison.hpp"
#include "tools/bench/stages/variants.hpp"
#include "tools/bench/stats_file.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;

/// The two programs of the reference system, as a user runs them. The baseline is its GPU stage alone.
[[maybe_unused]] Comparison measure_radar(const std::string& receive) {
    const Scratch folder;
    std::ofstream{folder / "quiet.log"} << "(1.000000) can0 000#\n(7.000000) can0 000#\n";
    Child system{{"examples/radar_cube", "--replay", folder / "quiet.log", "--speed", "1", "--best-effort", "--backend",
                  "cuda", "--receive", "cube=" + receive, "--stats", folder / "stats.json"}};
    // Cubes that came while it starts would be lost.
    for (int i = 0; i < 500 && !Child{{"bin/executor-ctl", "top", "--json", "-n", "1"}}.succeeds(); ++i)
        std::this_thread::sleep_for(10ms);
    const Child producer{{"examples/cube_producer", "1"}};
    const bool succeeded = system.succeeds();
    const auto stats = nlohmann::json::parse(std::ifstream{folder / "stats.json"}, nullptr, false);
    if (!succeeded || stats["chains"]["detections"]["count"] == 0)
        throw std::runtime_error{"radar_cube sent no detections"};
    return chain_beside_stage(stats, "detections", "detect");
}

}  // namespace

Result<void> run_stage_suite(const Settings& /*settings*/, const Report& report) {
    const Result<std::string> machine = describe_cuda();
    const std::string note = machine ? "a sample every 1 ms; " + *machine : machine.error().message;
    std::optional<StageFigures> figures;
    std::optional<Comparison> polled;
    std::optional<Comparison> awaited;
#ifdef EXECUTOR_HAS_CUDA
    if (machine) {
        figures = measure_stages();
        polled = measure_radar("poll");
        awaited = measure_radar("wait");
    }
#endif
    const auto row = [&](const char* name, const char* baseline, const std::optional<Comparison>& comparison,
                         const std::vector<Goal>& goals) {
        report_latency(report, {.name = name, .baseline_name = baseline, .note = note}, comparison, goals);
    };
    const auto of = [&](Comparison StageFigures::*which) {
        return figures ? std::optional{*figures.*which} : std::nullopt;
    };
    constexpr auto p50 = &LatencySummary::p50;
    constexpr auto p99 = &LatencySummary::p99;
    const auto faster = [](double times) {
        return Goal{p50, fmt::format("at least {:g}x faster", times),
                    [times](Duration ours, Duration baseline) { return ours * times <= baseline; }};
    };
    row("tiny stage, armed", "a bare armed graph", of(&StageFigures::armed), {at_most(p50, 1.25)});
    row("tiny stage, armed, against usual", "usual CUDA", of(&StageFigures::usual), {faster(6)});
    row("512 bytes, resident", "a bare mailbox kernel", of(&StageFigures::resident),
        {at_most(p50, 1.15), at_most(p99, 1.5)});
    row("tiny stage, armed, against tight", "payload in doorbell and flag", of(&StageFigures::armed_tight), {});
    row("risk in 32 SMs, GPU saturated", "the same, GPU idle", of(&StageFigures::reserved), {at_most(p99, 1.2)});
    row("risk in 32 SMs, GPU and memory saturated", "the same, GPU idle", of(&StageFigures::reserved_streaming), {});
    row("risk in no reserve, GPU saturated", "the same, GPU idle", of(&StageFigures::unreserved), {});
    row("8 MiB from another process, polling", "pageable copy and kernel", of(&StageFigures::large), {faster(3.5)});
    row("8 MiB, against pinned", "a kernel on pinned memory", of(&StageFigures::large_pinned), {});
    const Goal quick{p99, "under 100 us", [](Duration ours, Duration /*baseline*/) { return ours < 100us; }};
    row("radar cube to detections, polling", "its GPU stage alone", polled, {quick});
    row("radar cube to detections, waiting with spin", "its GPU stage alone", awaited, {quick});
    return {};
}

}  // namespace executor::bench
