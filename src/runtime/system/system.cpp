#include "src/runtime/system/system.hpp"

#include <algorithm>

#include "src/runtime/dataflow/audit.hpp"
#include "src/runtime/supervise/device_monitor.hpp"
#include "src/runtime/system/parts.hpp"

namespace executor::runtime {
namespace {

void start_parts(Parts& parts) {
    const can::LogTimeline timeline = parts.stimuli.start(parts.clock);
    parts.started = timeline.clock_start;
    if (parts.recorder) parts.recorder->start(timeline, parts.time.recording_lag);
    if (parts.observer) parts.observer->start(timeline);
    parts.dataflow->start(parts.started);
    parts.imports.start(parts.started);
    for (const auto& feature : parts.features) feature->start(parts.started);
    if (parts.sentinel) parts.sentinel->start();
    if (parts.watchdog) parts.watchdog->start();  // first, since a task may spin from its first run on
    parts.time.scheduler->start();
}

void run_parts(Parts& parts, const std::function<bool()>& interrupted) {
    const auto stats = [&] { return parts.stats(parts.elapsed()); };
    DeviceMonitor devices;
    const std::optional<Duration>& duration = parts.options.duration;
    const Time end = duration ? parts.started + *duration : never;
    const bool may_doze = parts.options.replay.empty() && parts.options.rig < 0;
    const auto is_over = [&] {
        if (may_doze && parts.dataflow->is_idle() && !parts.must_end && !interrupted())
            main_thread_bell.doze_until(std::min(parts.clock.to_monotonic(end), monotonic_now() + idle_pause));
        devices.watch(*parts.dataflow, parts.notify);
        parts.imports.watch(parts.notify);
        if (parts.exports.is_status_due()) parts.exports.post_status(to_status(stats(), parts.options.config));
        if (parts.watchdog && parts.watchdog->report(parts.notify)) parts.end_soon();
        return parts.must_end.load(std::memory_order_relaxed) || interrupted();
    };
    parts.stimuli.run(*parts.time.scheduler, parts.clock, end, is_over, stats);
}

void stop_parts(Parts& parts) {
    Dataflow& dataflow = *parts.dataflow;
    if (parts.watchdog) parts.watchdog->begin_stop();
    parts.imports.close();
    dataflow.close_inputs();
    parts.time.scheduler->run_until(parts.clock.to_monotonic(parts.clock.now() + parts.time.stop_limit),
                                    [&] { return dataflow.is_quiet(); });
    dataflow.send_substitutes();  // first, since a task or a job may take long to end
    if (parts.watchdog) parts.watchdog->expect_silence();
    parts.stop_threads();
    if (parts.sentinel) parts.sentinel->stand_down();
    parts.exports.finish(parts.notify);
    dataflow.flush_counters();
}

}  // namespace

void prepare_cuda(const detail::SystemConfig& config) {
    const auto waits = [](const detail::TaskConfig& task) { return task.dispatch != gpu::Dispatch::launch; };
    if (std::ranges::none_of(config.tasks, waits)) return;
    // NOLINTBEGIN(*-mt-unsafe)
    ::setenv("CUDA_MODULE_LOADING", "EAGER", 0);       // or a kernel's first launch would wait for the gates
    ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);  // streams that share one wait for each other's gates
    // NOLINTEND(*-mt-unsafe)
}

System::System(std::unique_ptr<Parts> parts) : parts_{std::move(parts)} {}

Dataflow& System::dataflow() noexcept { return *parts_->dataflow; }

System::~System() {
    if (is_stuck_)
        static_cast<void>(parts_.release());  // NOLINT(*-unused-return-value): the device may still write to it
}

Result<std::unique_ptr<System>> System::create(const Options& options, Notify notify, const Environment& environment) {
    auto parts = std::make_unique<Parts>(options, std::move(notify));
    EXECUTOR_TRY(assemble(*parts, environment));
    return std::unique_ptr<System>{new System{std::move(parts)}};
}

Result<std::unique_ptr<System>> System::create(const Options& options, Notify notify) {
    return create(options, std::move(notify), {});
}

System::Outcome System::run(const std::function<bool()>& interrupted, const std::function<void()>& on_start) {
    Parts& parts = *parts_;
    start_parts(parts);
    if (on_start) on_start();
    run_parts(parts, interrupted);
    const Duration length = parts.elapsed();
    stop_parts(parts);

    Outcome outcome{parts.stats(length), parts.observer ? parts.observer->finish() : std::vector<Error>{}};
    const auto keep = [&](const Result<void>& result) {
        if (!result) outcome.errors.push_back(result.error());
        return static_cast<bool>(result);
    };
    const bool is_whole = keep(parts.stimuli.finish());
    if (parts.recorder) {
        keep(parts.recorder->finish(is_whole, parts.started + length));
        for (const std::string& warning : parts.recorder->warnings()) parts.notify("warning: " + warning);
    }
    for (const auto& feature : parts.features) keep(feature->finish());
    const bool was_healthy = keep(DeviceMonitor::health(*parts.dataflow));
    is_stuck_ = !keep(parts.gpus.drain(parts.options.config));
    if (was_healthy) keep(parts.gpus.check(parts.options.config));
    keep(audit(outcome.stats, *parts.dataflow));
    if (parts.watchdog) {
        keep(parts.watchdog->stand_down());
        parts.watchdog->report(parts.notify);
    }
    return outcome;
}

}  // namespace executor::runtime
