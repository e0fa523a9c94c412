#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <executor/core/detail/job.hpp>
#include <executor/core/errors.hpp>

namespace executor {

struct RealtimeThreadConfig {
    std::string thread_name{};  ///< empty: the task's name
    std::int64_t cycle_period_ns = 0;
    int thread_priority = 0;          ///< SCHED_FIFO, 1 to 99; 0 is ordinary scheduling
    std::vector<int> cpu_affinity{};  ///< empty: any core
    std::function<void()> cycle_callback{};
    std::size_t queue_capacity = 1024;  ///< of pushed tasks
};

struct RealtimeExecutorStatus {
    std::string name{};
    bool is_running = false;
    std::int64_t cycle_count = 0;
    std::int64_t cycle_timeout_count = 0;  ///< releases that were skipped, after an overrun or a late wake-up
    double avg_cycle_time_ns = 0;
    double max_cycle_time_ns = 0;
    std::uint64_t dropped_task_count = 0;  ///< refused, or still queued at a stop
    std::uint64_t exception_count = 0;     ///< of cycles and of pushed tasks
    double max_wakeup_delay_ns = 0;
    std::int64_t first_release_ns = 0;  ///< CLOCK_MONOTONIC; the others follow at multiples of the period
    std::string last_error_message{};
};

/// A thread that runs a cycle at absolute times: the callback, then the tasks that were pushed. Not for users to
/// subclass. Threads: any. Realtime: unsafe, unless noted.
class IRealtimeExecutor {
public:
    virtual ~IRealtimeExecutor() = default;

    /// Fails, with the reason, if the priority or a core is refused.
    virtual ExecutorResult start() = 0;
    /// Lets the current cycle finish. From any cycle it does not wait, and is realtime-safe.
    virtual void stop() = 0;
    /// Returns false, and counts it, if the queue is full or the thread is not running. An accepted task is destroyed
    /// on an ordinary thread. Realtime: safe for a callable of up to 64 bytes that moves without throwing.
    template <class Function>
    bool push_task(Function&& function) {
        detail::Job job = detail::plain_job(std::forward<Function>(function));
        return push(job) == ExecutorErrorCode::Ok;
    }
    [[nodiscard]] virtual RealtimeExecutorStatus get_status() const = 0;

private:
    friend class Executor;
    virtual ExecutorErrorCode push(detail::Job& job) noexcept = 0;
};

}  // namespace executor
