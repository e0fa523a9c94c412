#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "src/runtime/dataflow/dataflow.hpp"

namespace executor::runtime {

/// Finds the threads that are stuck, and the tasks that keep overrunning.
/// Threads: the watchdog's, unless noted. Realtime: unsafe.
class ProgressMonitor {
public:
    struct Change {
        std::string text;
        bool is_trouble = false;  ///< or else its end
    };

    /// `exporting` counts the publishing thread's iterations, or is null. `slowness` stretches every limit.
    ProgressMonitor(Dataflow& dataflow, const monitor::Counter* exporting, double slowness);

    /// `passed` is the time since the last call.
    [[nodiscard]] std::vector<Change> inspect(Duration passed);
    /// The workers are ending, and so iterate no more. Threads: any.
    void expect_silence() noexcept { expects_silence_.store(true, std::memory_order_relaxed); }

    [[nodiscard]] bool has_trouble() const noexcept;
    [[nodiscard]] bool has_busy_worker() const noexcept;
    [[nodiscard]] bool has_stuck_worker() const noexcept;
    [[nodiscard]] bool is_stuck(const Worker& worker) const noexcept;
    [[nodiscard]] bool is_overrunning(std::size_t task) const noexcept { return overrunning_[task]; }
    /// Each worker that is in the middle of something.
    [[nodiscard]] std::vector<std::string> describe_busy() const;

private:
    struct WatchedThread {
        Worker* worker = nullptr;  // null for the publishing thread
        const monitor::Counter* iterations = nullptr;
        Duration limit{};
        std::uint64_t seen = 0;
        Duration silence{};
        bool is_stuck = false;
    };

    bool is_silent(WatchedThread& thread, Duration passed) const;
    [[nodiscard]] static std::string describe(const WatchedThread& thread, bool is_stuck);

    Dataflow& dataflow_;
    std::vector<WatchedThread> threads_;
    std::vector<bool> overrunning_;  // for each task
    std::atomic<bool> expects_silence_{false};
};

}  // namespace executor::runtime
