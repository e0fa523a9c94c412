#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "src/rt/loop.hpp"
#include "src/rt/service_manager.hpp"
#include "src/runtime/dataflow/dataflow.hpp"
#include "src/runtime/schedule/scheduler.hpp"

namespace executor::runtime {

/// Notices stuck threads and overrunning tasks, from a thread above them all, and sees that a stop ends in time.
/// Threads: the one that runs the system, unless noted. Realtime: unsafe.
class Watchdog final : private IRunnable {
public:
    /// Called on the watchdog's thread. Each may be empty.
    struct Hooks {
        /// When the process was told to end, or `never`.
        std::function<Time()> terminated_at;
        /// Ends the process. `why` is null after stand_down(), when only the clearing up is late.
        std::function<void(const Error* why)> give_up;
    };

    /// `exporting` counts the passes of the publishing thread, or is null. `slowness` stretches every limit.
    [[nodiscard]] static Result<std::unique_ptr<Watchdog>> create(Dataflow& dataflow, const monitor::Counter* exporting,
                                                                  double slowness, Hooks hooks, const Notify& notify,
                                                                  bool is_realtime);
    ~Watchdog() override;

    void start();
    /// Tells what it has noticed since the last call. Returns whether the system is to end.
    bool report(const Notify& notify);
    /// From now on, trouble ends the process.
    void begin_stop();
    /// The workers are ending, and so no longer pass.
    void expect_silence() noexcept { expects_silence_.store(true, std::memory_order_relaxed); }
    /// It no longer touches the system. Fails if it had the system end.
    Result<void> stand_down();

    /// Threads: any.
    [[nodiscard]] const monitor::Counter& alarms() const noexcept { return alarms_; }

private:
    /// A thread, or a task that may overrun.
    struct Ward {
        Worker* worker = nullptr;
        const monitor::Counter* passes = nullptr;
        const TaskPorts* task = nullptr;
        Duration limit{};
        std::uint64_t seen = 0;
        Duration silence{};
        bool is_troubled = false;
    };

    Watchdog(Dataflow& dataflow, double slowness, Hooks hooks)
        : dataflow_{dataflow}, slowness_{slowness}, hooks_{std::move(hooks)} {}

    void enlist(const monitor::Counter* exporting);
    Time step() noexcept override;
    void inspect(Time now);
    bool is_troubled(Ward& ward, Duration passed) const;
    [[nodiscard]] static std::string describe(const Ward& ward, bool is_troubled);
    [[nodiscard]] bool is_stuck(const Channel& channel) const;
    void withhold_outputs();
    Time send_for_stuck_channels();
    Time watch_stop(Time now, bool has_system);
    [[nodiscard]] Duration stretched(Duration duration) const noexcept;

    Dataflow& dataflow_;
    const detail::WatchdogConfig config_ = dataflow_.config().watchdog;
    double slowness_;
    Hooks hooks_;
    rt::ServiceManager manager_;
    std::vector<Ward> wards_;
    std::size_t troubles_ = 0;
    Time started_{};
    Time inspected_{};
    Time stop_began_ = never;
    monitor::Counter alarms_;
    std::atomic<bool> is_stopping_{false};
    std::atomic<bool> expects_silence_{false};
    std::atomic<bool> has_news_{false};

    std::mutex mutex_;  // over the system, and what follows; the watchdog only ever tries it
    bool has_system_ = true;
    std::vector<std::string> news_;
    std::string verdict_;  // why the system is to end

    std::unique_ptr<rt::Loop> loop_;
};

}  // namespace executor::runtime
