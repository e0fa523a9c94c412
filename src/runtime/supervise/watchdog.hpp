#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "src/rt/loop.hpp"
#include "src/rt/service_manager.hpp"
#include "src/runtime/notify.hpp"
#include "src/runtime/supervise/progress_monitor.hpp"

namespace executor::runtime {

/// A thread above all others, which acts on what its ProgressMonitor finds, and sees that a stop ends in time.
/// Threads: the one that runs the system, unless noted. Realtime: unsafe.
class Watchdog final : private IRunnable {
public:
    /// Called on the watchdog's thread. Each may be empty.
    struct Hooks {
        /// When the process was told to end, or `never`.
        std::function<Time()> terminated_at;
        /// Ends the process. `why` is null after stand_down(), when only the clearing up is late.
        std::function<void(const Error* why)> give_up;
        /// Has report() called soon.
        IWaker* reporter = nullptr;
    };

    /// `exporting` and `slowness` are as for a ProgressMonitor.
    [[nodiscard]] static Result<std::unique_ptr<Watchdog>> create(Dataflow& dataflow, const monitor::Counter* exporting,
                                                                  double slowness, Hooks hooks, const Notify& notify,
                                                                  bool is_realtime);
    ~Watchdog() override;

    void start();
    /// Tells what it has noticed since the last call. Returns whether the system is to end.
    bool report(const Notify& notify);
    /// From now on, trouble ends the process.
    void begin_stop();
    /// The workers are ending, and so iterate no more.
    void expect_silence() noexcept { progress_.expect_silence(); }
    /// It no longer touches the system. Fails if it had the system end.
    Result<void> stand_down();

    /// Threads: any.
    [[nodiscard]] const monitor::Counter& alarms() const noexcept { return alarms_; }

private:
    Watchdog(Dataflow& dataflow, const monitor::Counter* exporting, double slowness, Hooks hooks)
        : dataflow_{dataflow},
          slowness_{slowness},
          hooks_{std::move(hooks)},
          progress_{dataflow, exporting, slowness} {}

    Time step() noexcept override;
    [[nodiscard]] bool may_doze();
    void inspect(Time now);
    void hand_news_over();
    Time watch_stop(Time now, bool has_system);
    [[nodiscard]] Duration stretched(Duration duration) const noexcept;

    Dataflow& dataflow_;
    const detail::WatchdogConfig config_ = dataflow_.config().watchdog;
    double slowness_;
    Hooks hooks_;
    rt::ServiceManager manager_;
    ProgressMonitor progress_;
    Time started_{};
    Time inspected_{};
    Time stop_began_ = never;
    monitor::Counter alarms_;
    std::atomic<bool> is_stopping_{false};
    std::atomic<bool> has_news_{false};

    // The watchdog only ever tries these. They are two, so that a reporter that is preempted holds up only news.
    std::mutex mutex_;  // over the system too
    bool has_system_ = true;
    std::string verdict_;  // why the system is to end
    std::vector<std::string> untold_;
    std::mutex news_mutex_;
    std::vector<std::string> news_;
    bool must_end_ = false;

    std::unique_ptr<rt::Loop> loop_;
};

}  // namespace executor::runtime
