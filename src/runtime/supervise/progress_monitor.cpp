#include "src/runtime/supervise/progress_monitor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/iceoryx/broker.hpp"

namespace executor::runtime {

ProgressMonitor::ProgressMonitor(Dataflow& dataflow, const monitor::Counter* exporting, double slowness)
    : dataflow_{dataflow}, overrunning_(dataflow.tasks().size()) {
    const detail::SystemConfig& config = dataflow.config();
    const auto limit = [&](Duration longest_step) {
        return std::chrono::round<Duration>((config.watchdog.stuck_after + longest_step) * slowness);
    };
    for (std::size_t index = 0; index < config.workers.size(); ++index) {
        Duration longest_run{};
        for (const detail::TaskConfig& task : config.tasks) {
            if (task.worker == index) longest_run = std::max({longest_run, task.budget, task.deadline});
        }
        Worker& worker = dataflow.workers()[index];
        threads_.push_back({&worker, &worker.iterations(), limit(longest_run)});
    }
    // It iterates every 100 ms by itself.
    if (exporting != nullptr) threads_.push_back({nullptr, exporting, limit(std::chrono::milliseconds{200})});
}

bool ProgressMonitor::is_silent(WatchedThread& thread, Duration passed) const {
    const std::uint64_t iterations = thread.iterations->value();
    // A pool task may wait behind the others' long runs, and at the stop the threads end.
    const bool may_rest =
        thread.worker != nullptr && (thread.worker->is_pooled() || expects_silence_.load(std::memory_order_relaxed));
    const bool has_moved =
        std::exchange(thread.seen, iterations) != iterations || (may_rest && !thread.worker->activity());
    thread.silence = has_moved ? Duration::zero() : thread.silence + passed;
    // One that only has nothing to do answers this with an iteration.
    if (thread.worker != nullptr && thread.silence >= thread.limit / 4) thread.worker->waker.wake();
    return thread.silence >= thread.limit;
}

std::vector<ProgressMonitor::Change> ProgressMonitor::inspect(Duration passed) {
    std::vector<Change> changes;
    for (WatchedThread& thread : threads_) {
        const bool stuck = is_silent(thread, passed);
        if (std::exchange(thread.is_stuck, stuck) != stuck) changes.push_back({describe(thread, stuck), stuck});
    }
    for (std::size_t task = 0; task < overrunning_.size(); ++task) {
        const TaskPorts& ports = dataflow_.tasks()[task].ports;
        const std::uint32_t overruns = ports.counters().overruns_in_a_row();
        const bool overrunning = overruns >= dataflow_.config().watchdog.overruns;
        if (overrunning_[task] == overrunning) continue;
        overrunning_[task] = overrunning;
        const std::string_view name = ports.config().name;
        changes.push_back({overrunning ? fmt::format("task '{}' has overrun {} times in a row", name, overruns)
                                       : fmt::format("task '{}' keeps its time again", name),
                           overrunning});
    }
    return changes;
}

std::string ProgressMonitor::describe(const WatchedThread& thread, bool is_stuck) {
    const Worker* const worker = thread.worker;
    const std::string who = worker == nullptr
                                ? "the publishing thread"
                                : fmt::format("{} '{}'", worker->is_pooled() ? "task" : "thread", worker->config.name);
    if (!is_stuck) return who + " runs again";
    if (worker == nullptr && !ipc::roudi_is_running())
        return who + " is stuck, since the RouDi that it joined has ended";
    if (worker == nullptr) return who + " is stuck";
    const auto activity = worker->activity();
    if (!activity) return who + " gets no time to run";
    return who + " is stuck" +
           (activity->empty() || worker->is_pooled() ? "" : fmt::format(" in task '{}'", *activity));
}

bool ProgressMonitor::has_trouble() const noexcept {
    return std::ranges::any_of(threads_, &WatchedThread::is_stuck) || std::ranges::count(overrunning_, true) > 0;
}

bool ProgressMonitor::has_busy_worker() const noexcept {
    return std::ranges::any_of(
        threads_, [](const WatchedThread& thread) { return thread.worker != nullptr && thread.worker->activity(); });
}

bool ProgressMonitor::has_stuck_worker() const noexcept {
    return std::ranges::any_of(threads_,
                               [](const WatchedThread& thread) { return thread.is_stuck && thread.worker != nullptr; });
}

bool ProgressMonitor::is_stuck(const Worker& worker) const noexcept {
    return std::ranges::find(threads_, &worker, &WatchedThread::worker)->is_stuck;
}

std::vector<std::string> ProgressMonitor::describe_busy() const {
    std::vector<std::string> lines;
    for (const WatchedThread& thread : threads_) {
        if (thread.worker != nullptr && thread.worker->activity()) lines.push_back(describe(thread, true));
    }
    return lines;
}

}  // namespace executor::runtime
