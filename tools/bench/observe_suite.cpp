#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "examples/collision_warning/simulated_drive.hpp"
#include "gpu/backends.hpp"
#include "src/core/clock.hpp"
#include "src/runtime/system/system.hpp"
#include "src/support/file.hpp"
#include "src/support/output_file.hpp"
#include "src/support/scratch.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/comparison.hpp"

namespace executor::bench {
namespace {

enum Watching : std::uint8_t { not_watched, traced, fully_watched };

/// One short run of the reference system at twice a drive's pace.
Result<runtime::Stats> run_watched(const Scratch& folder, Watching watching, bool has_cuda) {
    runtime::Options options{runtime::detail::generated_system};
    options.replay = folder / "drive.log";
    options.speed = 2;
    options.best_effort = true;
    options.backend = has_cuda ? gpu::GpuBackend::CUDA : gpu::GpuBackend::HOST;
    if (!has_cuda) EXECUTOR_TRY(options.set_parameter("predict.futures=64"));
    if (watching >= traced) options.trace = folder / "trace.json";
    if (watching == fully_watched) options.flight_folder = folder / "flights";
    const auto system = runtime::System::create(options, [](const std::string&) {});
    EXECUTOR_TRY(system);
    std::optional<Child> viewer;
    if (watching == fully_watched) viewer.emplace(std::vector<std::string>{"bin/executor-ctl", "top"});
    auto outcome = (*system)->run([] { return false; });
    if (!outcome.errors.empty()) return outcome.errors[0];
    return std::move(outcome.stats);
}

/// The geometric mean of the runs' percentiles, which is finer than one histogram's steps.
LatencySummary combine_runs(const std::vector<LatencySummary>& runs) {
    const auto mean = [&](Duration LatencySummary::*percentile) {
        double sum = 0;
        for (const LatencySummary& run : runs) sum += std::log(static_cast<double>((run.*percentile).count()));
        return Duration{std::llround(std::exp(sum / static_cast<double>(runs.size())))};
    };
    return {.p50 = mean(&LatencySummary::p50),
            .p99 = mean(&LatencySummary::p99),
            .max = std::ranges::max(runs, {}, &LatencySummary::max).max};
}

/// The standard error of the ratio of two sides' medians, in per cent.
double uncertainty_of(const std::vector<LatencySummary>& ours, const std::vector<LatencySummary>& baseline) {
    const auto count = static_cast<double>(ours.size());
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
        const double ratio = std::log(microseconds(ours[i].p50) / microseconds(baseline[i].p50));
        sum += ratio;
        squares += ratio * ratio;
    }
    return 100 * std::sqrt((squares - sum * sum / count) / (count - 1) / count);
}

Result<void> report_watching(const Settings& settings, const Report& report) {
    const Scratch folder;
    EXECUTOR_TRY(fcw::Drive::write(folder / "drive.log", std::chrono::milliseconds{1500}));
    const bool has_cuda = static_cast<bool>(gpu::count_devices(gpu::GpuBackend::CUDA));
    const auto rounds = static_cast<std::size_t>(std::max<Duration::rep>(settings.length / std::chrono::seconds{3}, 3));
    std::array<std::vector<LatencySummary>, 3> sides;
    runtime::Stats last;
    for (std::size_t turn = 0; turn < rounds * sides.size(); ++turn) {
        const auto side = static_cast<Watching>((turn + turn / sides.size()) % sides.size());  // each is first in turn
        auto stats = run_watched(folder, side, has_cuda);
        EXECUTOR_TRY(stats);
        last = std::move(*stats);
        sides[side].push_back(last.chains[0].latency);
    }
    for (const Watching side : {traced, fully_watched}) {
        const std::string note =
            fmt::format("{} runs of {} scans a side, the p50's ratio within {:.1f} %; {}, {}; {}", rounds,
                        sides[side][0].count, uncertainty_of(sides[side], sides[not_watched]), last.gpus[0].device,
                        describe_cpu(), last.realtime ? "SCHED_FIFO" : "without realtime rights");
        report_latency(report,
                       {.name = side == traced ? "scan to warning, traced" : "with flight recorder and top too",
                        .baseline_name = "counters alone",
                        .note = note},
                       Comparison{combine_runs(sides[side]), combine_runs(sides[not_watched])},
                       side == traced ? std::vector{at_most(&LatencySummary::p50, 1.03)} : std::vector<Goal>{});
    }
    return {};
}

}  // namespace

Result<void> run_observe_suite(const Settings& settings, const Report& report) {
    return report_watching(settings, report);
}

}  // namespace executor::bench
