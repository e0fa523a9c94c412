#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include <executor/pool/async_executor.hpp>

#include "src/monitor/supervision.hpp"
#include "src/monitor/tally.hpp"
#include "src/pool/idlers.hpp"
#include "src/pool/job_queue.hpp"
#include "src/rt/condition.hpp"
#include "src/rt/loop.hpp"

namespace executor::pool {

struct PoolOptions {
    std::string name = "pool";
    unsigned threads = 1;
    std::size_t capacity = 1;
    Duration timeout{};  ///< zero: none
    bool work_stealing = true;
    bool monitoring = true;
    rt::Thread::Kind kind = rt::Thread::Kind::realtime;
    std::shared_ptr<monitor::Supervision> supervision = monitor::Supervision::shared();
};

/// A fixed number of threads behind a bounded queue. Every accepted job is run or abandoned, exactly once. Idle workers
/// sleep. Threads: any, but destroy it on none of its own. Realtime: unsafe, unless noted.
class ThreadPool final : private IRunnable {
public:
    /// Ok, QueueFull or Stopped. A job that is not accepted stays with the caller.
    using Admission = ExecutorErrorCode;
    enum class Affinity : std::uint8_t { this_worker, back_of_queue };

    explicit ThreadPool(PoolOptions options);
    ~ThreadPool() override;
    /// Creates the threads. Once, before anything else.
    ExecutorResult start(std::span<const int> cpus = {}, int priority = 0);

    /// Realtime: safe.
    [[nodiscard]] Admission try_post(Job& job, int priority = normal_priority,
                                     Affinity affinity = Affinity::this_worker) noexcept;
    /// Waits for room until the deadline.
    [[nodiscard]] Admission post_by(Time deadline, Job& job, int priority) noexcept;

    /// Returns when nothing is queued or running, but for jobs that are themselves in this call.
    void wait_idle() noexcept;
    /// Accepts no more, and abandons what is queued unless `finish_queued`. It does not wait.
    void close(bool finish_queued) noexcept;
    /// After close(): waits for the jobs that are left, and ends the threads. Not from those threads.
    void join() noexcept;

    /// Without the rejections, which are for whoever gives up on a job to count.
    [[nodiscard]] AsyncExecutorStatus status() const;
    /// Queued and running jobs; never too few. Realtime: safe.
    [[nodiscard]] std::uint64_t unfinished() const noexcept;
    [[nodiscard]] const PoolOptions& options() const noexcept { return options_; }
    /// Counts an accepted job as failed, and gives it the reason.
    void abandon(Job& job, const std::exception_ptr& reason) noexcept;
    [[nodiscard]] std::exception_ptr stopped_error() const;

private:
    struct alignas(cache_line) Worker {
        ThreadPool* pool = nullptr;
        std::size_t index = 0;
        std::uint64_t runs_since_sleep = 0;
        std::atomic<std::uint64_t> finished{0};
        std::atomic<std::size_t> active{0};
        std::atomic<Time> overdue_at{never};  // whoever resets it reports the overrun
        monitor::Counter completed;
        monitor::Counter failed;
        monitor::Counter stolen;
        monitor::Tally times;
        std::unique_ptr<rt::Thread> thread;
    };
    class Run;

    void work(Worker& worker) noexcept;
    bool search(Worker& worker, JobQueue::Taken& taken) noexcept;
    bool pop(Worker& worker, JobQueue::Taken& taken) noexcept;
    void serve(Worker& worker, JobQueue::Taken& taken) noexcept;
    /// Watches the timeouts.
    Time step() noexcept override;
    void expire(Job& job) noexcept;
    void report_overrun() noexcept;
    void finish_elsewhere() noexcept;

    static thread_local Worker* this_worker;

    const PoolOptions options_;
    const unsigned most_spinners_;
    JobQueue queue_;
    std::deque<Worker> workers_;
    Idlers idlers_;
    alignas(cache_line) std::atomic<bool> closed_{false};
    std::atomic<bool> discarding_{false};
    std::atomic<bool> exiting_{false};
    std::atomic<bool> watching_{false};
    rt::Condition room_;
    rt::Condition idle_;
    alignas(cache_line) std::atomic<std::uint64_t> finished_elsewhere_{0};
    std::atomic<std::uint64_t> waiting_inside_{0};
    monitor::Counter abandoned_;
    monitor::Counter timed_out_;
    std::mutex join_mutex_;
    std::unique_ptr<rt::Loop> watchdog_;
};

}  // namespace executor::pool
