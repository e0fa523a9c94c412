#include "src/runtime/system/parts.hpp"

#include <mutex>

#include "src/runtime/dataflow/audit.hpp"

namespace executor::runtime {
namespace {

Notify one_at_a_time(Notify notify) {
    return [notify = std::move(notify), mutex = std::make_shared<std::mutex>()](const std::string& line) {
        const std::lock_guard lock{*mutex};
        notify(line);
    };
}

}  // namespace

Parts::Parts(Options chosen, Notify notify_user)
    : options{std::move(chosen)}, notify{one_at_a_time(std::move(notify_user))} {}

Parts::~Parts() {
    if (watchdog) static_cast<void>(watchdog->stand_down());
    stop_threads();
    gpus.cancel();  // a job, or freeing memory, may be waiting behind a gate
    if (executors) executors->stop();
    // After their jobs, and while they can still free what they took from a GPU.
    for (std::size_t i = 0; dataflow && i < dataflow->tasks().size(); ++i) {
        if (destroying) destroying(options.config.tasks[i].name);
        dataflow->tasks()[i].on_cpu.reset();
    }
    if (destroying) destroying({});
}

void Parts::finish_recordings(const std::string& cause) {
    std::vector<Error> errors;
    if (recording) {
        recording->take_over();
        if (const Result<void> finished = recorder->finish(); !finished) errors.push_back(finished.error());
    }
    if (observing) {
        observing->take_over();
        std::ranges::move(observer->finish(cause), std::back_inserter(errors));
    }
    for (const Error& error : errors) notify("warning: " + error.message);
}

void Parts::stop_threads() {
    if (pool) {
        pool->close(true);
        pool->join();
    }
    if (time.scheduler) time.scheduler->stop();
}

Stats Parts::stats(Duration length) {
    Stats stats{.system = std::string{options.config.name},
                .realtime = time.scheduler->is_realtime(),
                .virtual_time = options.virtual_time(),
                .elapsed = length};
    if (pool) {
        const AsyncExecutorStatus status = pool->get_status();
        stats.pool = {status.rejected_tasks, status.failed_tasks, status.queue_size};
    }
    if (watchdog) stats.watchdog_alarms = watchdog->alarms().value();
    if (recorder) {
        const auto [frames, samples, log_lines] = recorder->losses();
        stats.recording = {frames, samples, log_lines};
    }
    fill_stats(stats, *dataflow);
    gpus.fill(stats, options.config);
    exports.fill(stats, *dataflow);
    imports.fill(stats);
    for (const auto& feature : features) feature->fill(stats);
    return stats;
}

}  // namespace executor::runtime
