#include "tools/bench/disturbance.hpp"

#include <fmt/format.h>

#include "examples/collision_warning/simulated_drive.hpp"
#include "gpu/backends.hpp"
#include "src/support/scratch.hpp"

namespace executor::bench {

void report_disturbance(Figure figure, const Recording& drive, const Report& report,
                        const std::function<ChainRun(bool is_disturbed, Duration length)>& run) {
    std::array<ChainRun, 2> sides;
    const int turns = take_turns(drive.length, std::chrono::seconds{6}, [&](std::size_t index, Duration length) {
        const ChainRun part = run(index == 0, length);
        ChainRun& side = sides[index];
        // The unpredicted samples are a hundredth of a turn, and would make its p99.
        const auto settled = std::ranges::next(part.from_arrival.begin(), drive.unpredicted, part.from_arrival.end());
        side.from_arrival.insert(side.from_arrival.end(), settled, part.from_arrival.end());
        side.offered += part.offered;
        side.completed += part.completed;
        side.cpu += part.cpu;
        side.conditions = part.conditions;
    });
    for (ChainRun& side : sides) side.cpu /= turns;
    const auto& [disturbed, idle] = sides;
    figure.note += fmt::format("; {}; {}; {} of {} samples with {:.1f} % of a core, against {} of {} with {:.1f} %",
                               describe_cpu(), idle.conditions, disturbed.completed, disturbed.offered,
                               100 * disturbed.cpu, idle.completed, idle.offered, 100 * idle.cpu);
    report_latency(report, figure,
                   Comparison{summarise(disturbed.from_arrival), summarise(idle.from_arrival),
                              disturbed.offered - disturbed.completed},
                   {at_most(&LatencySummary::p99, 1.1)});
}

Result<void> disturb_both_chains(const Figure& figure, const Settings& settings, const Report& report,
                                 Disturb disturb) {
    const Scratch folder;
    Figure named = figure;
    named.name = "scan to warning, " + figure.name;
    if (const auto devices = gpu::count_devices(gpu::GpuBackend::CUDA); !devices) {
        report_latency(report,
                       {.name = named.name,
                        .baseline_name = figure.baseline_name,
                        .note = "needs CUDA: " + devices.error().message},
                       std::nullopt, {at_most(&LatencySummary::p99, 1.1)});
    } else {
        const Recording drive{settings.drive.empty() ? folder / "drive.log" : settings.drive, settings.length};
        if (settings.drive.empty()) EXECUTOR_TRY(fcw::Drive::write(drive.log, drive.length));
        EXECUTOR_TRY(disturb(named, runtime::detail::generated_system, drive, report));
    }
    named.name = "frame to frame, " + figure.name;
    return disturb(named, runtime::detail::echo_system, write_questions(folder / "questions.log", settings.length / 2),
                   report);
}

}  // namespace executor::bench
