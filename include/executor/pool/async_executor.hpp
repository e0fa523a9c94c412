#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <executor/core/detail/job.hpp>
#include <executor/core/errors.hpp>

namespace executor {

struct ExecutorConfig {
    /// The pool is fixed. It has max_threads workers, or with 0 one for each core, but at least min_threads.
    std::size_t min_threads = 0;
    std::size_t max_threads = 0;
    std::size_t queue_capacity = 1000;  ///< of waiting tasks; and again, of delayed and periodic ones
    int thread_priority = 0;            ///< SCHED_FIFO, 1 to 99; 0 is ordinary scheduling
    std::vector<int> cpu_affinity{};    ///< the cores that every worker may use; empty: any
    std::int64_t task_timeout_ms = 0;   ///< expires a queued task, and reports a running one; 0: none
    bool enable_work_stealing = true;   ///< a task's own submissions stay with its worker until another is idle
    bool enable_monitoring = true;      ///< measure times; the counters are always on
    double power_watts = 0;             ///< of one busy worker, for submit_auto; 0: unknown
};

struct AsyncExecutorStatus {
    std::string name{};
    bool is_running = false;
    std::size_t active_tasks = 0;
    std::size_t completed_tasks = 0;  ///< ran without an exception
    std::size_t failed_tasks = 0;     ///< threw, expired, or were discarded by a shutdown
    std::size_t queue_size = 0;
    double avg_task_time_ms = 0;  ///< from a sample of one in 16 while a worker runs task after task
    std::size_t thread_count = 0;
    std::size_t rejected_tasks = 0;   ///< never accepted
    std::size_t timed_out_tasks = 0;  ///< expired, or ran for too long
    std::size_t stolen_tasks = 0;
    std::size_t skipped_periods = 0;  ///< releases of periodic tasks that found the last run unfinished, or no room
};

/// The bounded thread pool. Executor has the full set of calls. Not for users to subclass.
/// Threads: any. Realtime: unsafe.
class IAsyncExecutor {
public:
    virtual ~IAsyncExecutor() = default;

    template <class Function, class... Arguments>
    auto submit(Function&& function, Arguments&&... arguments) {
        return detail::promise_to([this](detail::Job& job) { enqueue(job, 1, {}); }, std::forward<Function>(function),
                                  std::forward<Arguments>(arguments)...);
    }
    /// Waits until no task is queued or running. Called from a task, it waits for the others, and runs some itself.
    /// From a GPU callable, a realtime cycle or a callback outside a task, it returns at once.
    virtual void wait_for_completion() = 0;
    [[nodiscard]] virtual AsyncExecutorStatus get_status() const = 0;

private:
    friend class Executor;
    /// These two abandon a job that they refuse.
    virtual void enqueue(detail::Job& job, int priority, std::chrono::nanoseconds patience) = 0;
    virtual void enqueue_delayed(detail::Job& job, std::chrono::nanoseconds delay) = 0;
    virtual bool try_enqueue(detail::Job& job, int priority) noexcept = 0;
    virtual std::string add_periodic(detail::Job& job, std::chrono::nanoseconds period) = 0;
    virtual bool cancel(const std::string& id) = 0;
};

}  // namespace executor
