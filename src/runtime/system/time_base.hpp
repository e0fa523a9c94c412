#pragma once

#include <memory>

#include "src/recording/log_recorder.hpp"
#include "src/runtime/options.hpp"
#include "src/runtime/schedule/scheduler.hpp"
#include "src/runtime/simulate/virtual_time.hpp"

namespace executor::runtime {

/// What a run gets by being in real or in virtual time. Threads: the one that runs the system. Realtime: unsafe.
struct TimeBase {
    std::unique_ptr<IScheduler> scheduler;
    const IWorkTiming* timing = nullptr;
    Duration stop_limit{};     ///< how long a stop waits for work in flight
    Duration recording_lag{};  ///< see LogRecorder::start()

    /// `pool` may be null.
    [[nodiscard]] static TimeBase real(pool::ThreadPool* pool, const Options& options, const Notify& notify) {
        using namespace std::chrono_literals;
        return {make_thread_scheduler(pool, options.best_effort, notify), &real_work_timing(), 300ms,
                can::LogRecorder::real_time_lag};
    }

    [[nodiscard]] static TimeBase simulated(Clock& clock) {
        using namespace std::chrono_literals;
        return {make_virtual_scheduler(clock), &virtual_work_timing(), 10s, 50ms};
    }
};

}  // namespace executor::runtime
