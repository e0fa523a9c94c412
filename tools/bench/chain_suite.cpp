#include <fmt/format.h>

#include "examples/collision_warning/simulated_drive.hpp"
#include "gpu/backends.hpp"
#include "src/core/clock.hpp"
#include "src/support/output_file.hpp"
#include "src/support/scratch.hpp"
#include "tools/bench/chain_run.hpp"
#include "tools/bench/plot.hpp"
#include "tools/bench/risk_cuda.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;
using runtime::detail::SystemConfig;

SystemConfig without_spinning(SystemConfig config) {
    config.spins = {};
    return config;
}

/// Reports rows that share their conditions. With no runs, they are reported as not run.
class ChainRows {
public:
    ChainRows(const Report& report, std::string note) : report_{report}, note_{std::move(note)} {}

    void add(const char* name, const ChainRun& ours, Samples ChainRun::*from, const char* baseline_name,
             const ChainRun& baseline, const std::vector<Goal>& goals) const {
        Figure figure{.name = name, .baseline_name = baseline_name, .note = note_};
        const bool has_run = ours.offered > 0 && baseline.offered > 0;
        if (has_run) {
            figure.note += fmt::format("; {} of {} samples with {:.1f} % of a core, against {} of {} with {:.1f} %; {}",
                                       ours.completed, ours.offered, 100 * ours.cpu, baseline.completed,
                                       baseline.offered, 100 * baseline.cpu, ours.profile);
        }
        report_latency(report_, figure,
                       has_run ? std::optional{Comparison{summarise(ours.*from), summarise(baseline.from_arrival),
                                                          ours.offered - ours.completed}}
                               : std::nullopt,
                       goals);
    }

private:
    const Report& report_;
    std::string note_;
};

struct WarningRuns {
    ChainRun ours;
    ChainRun ours_asleep;
    ChainRun ours_alone;
    ChainRun floor;
    ChainRun usual;
    ChainRun usual_spinning;
    std::string note;
};

#ifdef EXECUTOR_HAS_CUDA

/// As with `cpu: 0` for the channel that sends, whose own frames otherwise preempt the chain.
ChainRun run_alone_on_its_core(SystemConfig config, const Recording& drive) {
    std::vector workers(config.workers.begin(), config.workers.end());
    workers[config.channels[0].worker].thread.cpu = 0;
    config.workers = workers;
    return run_system(config, drive);
}

/// One after the other, since a waiting gate and a launching thread would disturb each other.
WarningRuns run_warning(const Recording& drive) {
    const SystemConfig& config = runtime::detail::generated_system;
    const auto predict = std::ranges::find(config.tasks, "predict", &runtime::detail::TaskConfig::name);
    const auto futures = std::get<std::uint32_t>(predict->parameters[0].value);
    WarningRuns runs;
    runs.ours_asleep = run_system(without_spinning(config), drive);
    runs.ours = run_system(config, drive);
    runs.ours_alone = run_alone_on_its_core(config, drive);
    if (runs.ours.completed < 2) throw std::runtime_error{"the drive has no scans of the reference car's radar"};
    runs.note = fmt::format("{} futures; {}; {}", futures, runs.ours.conditions, UsualCuda::driver());
    {
        ArmedCuda armed{futures};
        Samples trips;
        trips.reserve(2 * runs.ours.offered);
        const auto round_trip = [&](const void* scene, void* risk) {
            const Time began = monotonic_now();
            *static_cast<Risk*>(risk) = armed.run(*static_cast<const Scene*>(scene));
            trips.push_back(monotonic_now() - began);
        };
        runs.floor = run_by_hand(config, drive, true, round_trip, [&] { armed.arm(); });
        runs.floor.from_arrival.assign(trips.begin() + 1, trips.end());
    }
    UsualCuda usual{futures};
    const auto launch = [&](const void* scene, void* risk) {
        *static_cast<Risk*>(risk) = usual.run(*static_cast<const Scene*>(scene));
    };
    runs.usual = run_by_hand(config, drive, false, launch);
    runs.usual_spinning = run_by_hand(config, drive, true, launch);
    return runs;
}

#else

WarningRuns run_warning(const Recording& /*drive*/) { return {}; }

#endif

Result<void> report_warning(const Settings& settings, const Report& report) {
    const Scratch folder;
    const Recording drive{settings.drive.empty() ? folder / "drive.log" : settings.drive, settings.length};
    WarningRuns runs;
    if (const auto devices = gpu::count_devices(gpu::GpuBackend::CUDA); !devices) {
        runs.note = "needs CUDA: " + devices.error().message;
    } else {
        if (settings.drive.empty()) EXECUTOR_TRY(fcw::Drive::write(drive.log, drive.length));
        runs = run_warning(drive);
    }
    constexpr auto p50 = &LatencySummary::p50;
    constexpr auto arrival = &ChainRun::from_arrival;
    const char* const floor = "the bare armed round trip";
    const ChainRows rows{report, runs.note};
    const std::vector from_read{at_most(p50, 1.25), at_most(&LatencySummary::p99, 2)};
    rows.add("scan to warning, from the read", runs.ours, &ChainRun::from_read, floor, runs.floor, from_read);
    rows.add("scan to warning", runs.ours, arrival, floor, runs.floor, {at_most(p50, 1.5)});
    rows.add("alone on its core, from the read", runs.ours_alone, &ChainRun::from_read, floor, runs.floor, from_read);
    rows.add("alone on its core", runs.ours_alone, arrival, floor, runs.floor, {at_most(p50, 1.5)});
    rows.add("scan to warning, against usual", runs.ours, arrival, "usual CUDA, asleep", runs.usual,
             {at_most(p50, 0.1)});
    rows.add("scan to warning, both spinning", runs.ours, arrival, "usual CUDA", runs.usual_spinning, {});
    rows.add("scan to warning, both asleep", runs.ours_asleep, arrival, "usual CUDA", runs.usual, {});
    if (runs.ours.completed == 0) return {};
    report({.name = "the first scan, behind min_gap",
            .unit = "us",
            .baseline_name = "usual CUDA, with no min_gap",
            .value = microseconds(runs.ours.first),
            .baseline = microseconds(runs.usual.first),
            .note = runs.note});
    if (settings.plot.empty()) return {};
    const std::array curves{
        Curve{"executor: from the radar frame's arrival to the warning frame", runs.ours.from_arrival},
        Curve{"the same with no spinning", runs.ours_asleep.from_arrival},
        Curve{"the floor: only the GPU's part, armed by hand", runs.floor.from_arrival},
        Curve{"the whole chain by hand, with usual CUDA and no spinning", runs.usual.from_arrival}};
    EXECUTOR_TRY(check_output(settings.plot, FileKind{"SVG plot", "<svg "}));
    return write_file(settings.plot, plot_distributions(curves));
}

void report_echo(const Settings& settings, const Report& report) {
    const Scratch folder;
    const Recording drive = write_questions(folder / "questions.log", settings.length / 3);
    const SystemConfig& config = runtime::detail::echo_system;
    const ChainRun asleep = run_system(without_spinning(config), drive);
    const ChainRun by_hand = run_by_hand(config, drive, false);
    const ChainRun spinning = run_system(config, drive);
    const ChainRows rows{report, fmt::format("a frame every 20 ms; {}; {}", describe_cpu(), asleep.conditions)};
    constexpr auto arrival = &ChainRun::from_arrival;
    rows.add("frame to frame, both asleep", asleep, arrival, "a hand-written loop", by_hand,
             {at_most(&LatencySummary::p50, 1.1)});
    rows.add("frame to frame, with spin", spinning, arrival, "that loop, asleep", by_hand, {});
}

}  // namespace

Result<void> run_chain_suite(const Settings& settings, const Report& report) {
    EXECUTOR_TRY(report_warning(settings, report));
    report_echo(settings, report);
    return {};
}

}  // namespace executor::bench
