#pragma once

#include <memory>
#include <optional>

#include "src/runtime/dataflow/exports.hpp"
#include "src/runtime/dataflow/gpus.hpp"
#include "src/runtime/dataflow/imports.hpp"
#include "src/runtime/observe/observer.hpp"
#include "src/runtime/simulate/stimuli.hpp"
#include "src/runtime/supervise/link_monitor.hpp"
#include "src/runtime/supervise/safe_state.hpp"
#include "src/runtime/supervise/sentinel.hpp"
#include "src/runtime/supervise/watchdog.hpp"
#include "src/runtime/system/feature.hpp"
#include "src/runtime/system/system.hpp"
#include "src/runtime/system/time_base.hpp"

namespace executor::runtime {

class Diagnosing;

/// Owns what a system is made of. assembly.cpp fills it, and system.cpp runs it.
/// Threads: the one that runs the system, unless noted. Realtime: unsafe.
struct Parts {
    Parts(Options chosen, Notify notify_user);
    Parts(const Parts&) = delete;
    Parts& operator=(const Parts&) = delete;
    ~Parts();

    /// No worker and no job of the pool runs afterwards.
    void stop_threads();
    /// While the workers may still run. Threads: the sentinel's.
    void finish_recordings(const std::string& cause);
    /// These two: any thread, after the start.
    [[nodiscard]] Duration elapsed() const noexcept { return std::max(clock.now() - started, Duration::zero()); }
    [[nodiscard]] Stats stats(Duration length);
    /// As an interruption does. Threads: any.
    void end_soon() noexcept {
        if (!must_end.exchange(true, std::memory_order_relaxed)) main_thread_bell.wake();
    }

    // In the order of need: each part may use those above it until it goes.
    Options options;
    Notify notify;
    std::optional<VirtualTables> virtual_tables;
    std::unique_ptr<Watchdog> watchdog;  // it stands down first, and then times the rest
    Clock clock;
    can::Journal journal;
    std::unique_ptr<can::LogRecorder> recorder;
    Exports exports;
    std::unique_ptr<SafeState> safe_state;
    std::optional<Dataflow> dataflow;
    std::vector<std::span<std::byte>> segments;  // where the topics' chunks are
    Imports imports;
    std::vector<std::unique_ptr<IFeature>> features;
    ITuner* tuner = nullptr;  // these two are among those
    Diagnosing* diagnosing = nullptr;
    Worker* services = nullptr;
    std::optional<LinkMonitor> link_monitor;
    Stimuli stimuli{options, notify};
    std::optional<Observer> observer;
    std::optional<Handover> recording;  // these step the recorder and the observer
    std::optional<Handover> observing;
    std::shared_ptr<pool::PoolExecutor> pool;
    TimeBase time;
    Gpus gpus;
    std::optional<executor::detail::SystemExecutors> executors;
    std::unique_ptr<Sentinel> sentinel;
    std::function<void(std::string_view)> destroying;
    Time started{};
    std::atomic<bool> must_end{false};
};

/// Opens, allocates and connects everything, and starts nothing.
Result<void> assemble(Parts& parts, const System::Environment& environment);

}  // namespace executor::runtime
