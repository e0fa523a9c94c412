#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "can/codec/log/log_file.hpp"
#include "examples/collision_warning/simulated_drive.hpp"
#include "gpu/backends.hpp"
#include "src/core/clock.hpp"
#include "src/runtime/system/system.hpp"
#include "tasks.hpp"
#include "tools/bench/comparison.hpp"
#include "tools/bench/usual_cuda.hpp"

namespace executor::bench {
namespace {

using runtime::detail::generated_system;

struct ChainFigures {
    Comparison comparison;
    std::string conditions;
};

#ifdef EXECUTOR_HAS_CUDA

struct TimedScene {
    Duration at;
    Scene scene;
};

/// The scenes that the system makes from the first `length` of the log.
Result<std::vector<TimedScene>> read_scenes(const std::filesystem::path& log, Duration length) {
    auto reader = can::LogReader::open(log);
    EXECUTOR_TRY(reader);
    std::vector<TimedScene> scenes;
    std::array<gen::radar::Track0, 16> tracks{};
    gen::vehicle::Speed speed;
    std::size_t frames = 0;
    for (std::optional<Time> start;;) {
        const auto entry = reader->next();
        EXECUTOR_TRY(entry);
        if (!*entry || (start && (*entry)->frame.time - *start > length)) return scenes;
        const can::Frame& frame = (*entry)->frame;
        if (!start) start = frame.time;
        if ((*entry)->interface == "can0" && frame.id == gen::vehicle::Speed::frame_id)
            speed = gen::vehicle::Speed::decode(frame);
        const std::uint32_t slot = frame.id - gen::radar::Track0::frame_id;
        if ((*entry)->interface != "can1" || slot >= tracks.size()) continue;
        tracks[slot] = gen::radar::Track0::decode(frame);
        if (++frames % tracks.size() == 0)
            fcw::fill_scene(scenes.emplace_back(TimedScene{frame.time - *start, {}}).scene, tracks, speed);
    }
}

/// On a thread with the radar channel's priority and core, each scene at its time in the log. As for a chain, the
/// clock starts then, before the thread has woken.
Result<LatencySummary> measure_usual(const std::vector<TimedScene>& scenes, std::uint32_t futures) {
    UsualCuda usual{futures};
    const auto latency = std::make_unique<monitor::Latency>();
    run_on_thread(generated_system.workers[generated_system.channels.back().worker].thread, [&] {
        const Time start = monotonic_now() + std::chrono::milliseconds{50};
        for (const TimedScene& timed : scenes) {
            std::this_thread::sleep_until(start + timed.at);
            static_cast<void>(usual.run(timed.scene));
            latency->record(monotonic_now() - (start + timed.at));
        }
    });
    return latency->summary();
}

Result<runtime::Stats> measure_armed(const std::filesystem::path& log, Duration length) {
    runtime::Options options{generated_system};
    options.replay = log;
    options.speed = 1;
    options.duration = length;
    options.backend = gpu::GpuBackend::CUDA;
    options.best_effort = true;
    auto system = runtime::System::create(options, [](const std::string&) {});
    EXECUTOR_TRY(system);
    auto outcome = (*system)->run([] { return false; });
    if (!outcome.errors.empty()) return outcome.errors[0];
    return std::move(outcome.stats);
}

Result<ChainFigures> compare(const std::filesystem::path& log, Duration length) {
    const auto predict = std::ranges::find(generated_system.tasks, "predict", &runtime::detail::TaskConfig::name);
    const auto futures = std::get<std::uint32_t>(predict->parameters[0].value);
    const auto scenes = read_scenes(log, length);
    EXECUTOR_TRY(scenes);
    // One after the other, since a waiting gate and a launching thread would disturb each other.
    const auto stats = measure_armed(log, length);
    EXECUTOR_TRY(stats);
    const LatencySummary armed = stats->chains[0].latency;
    if (armed.count == 0)
        return Error{"no scan of the drive led to a warning frame", "give a drive of the reference car"};
    const auto usual = measure_usual(*scenes, futures);
    EXECUTOR_TRY(usual);
    return ChainFigures{{armed, *usual},
                        fmt::format("{} and {} scans, {} futures; {}, {}; {}", armed.count, usual->count, futures,
                                    stats->gpus[0].device, UsualCuda::driver(),
                                    stats->realtime ? "SCHED_FIFO" : "without realtime rights")};
}

#else

Result<ChainFigures> compare(const std::filesystem::path& /*log*/, Duration /*length*/) {
    return Error{"built without CUDA"};
}

#endif

Result<ChainFigures> compare_on_drive(const Settings& settings) {
    if (!settings.drive.empty()) return compare(settings.drive, settings.length);
    const auto log = std::filesystem::temp_directory_path() / fmt::format("executor-bench-{}.log", ::getpid());
    const auto written = fcw::Drive::write(log, settings.length);
    auto comparison = written ? compare(log, settings.length) : written.error();
    std::filesystem::remove(log);
    return comparison;
}

}  // namespace

Result<void> run_chain_suite(const Settings& settings, const Report& report) {
    std::optional<Comparison> comparison;
    std::string note;
    if (const auto devices = gpu::count_devices(gpu::GpuBackend::CUDA); !devices) {
        note = "needs CUDA: " + devices.error().message;
    } else {
        const auto compared = compare_on_drive(settings);
        EXECUTOR_TRY(compared);
        comparison = compared->comparison;
        note = compared->conditions;
    }
    report_latency(report, {.name = "scan to warning, armed", .baseline_name = "usual CUDA", .note = note}, comparison,
                   {at_most(&LatencySummary::p50, 0.2), at_most(&LatencySummary::p99, 0.25)});
    return {};
}

}  // namespace executor::bench
