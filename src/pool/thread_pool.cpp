#include "src/pool/thread_pool.hpp"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "src/rt/scheduling.hpp"
#include "src/support/text.hpp"

namespace executor::pool {

using namespace std::chrono_literals;
using Code = ExecutorErrorCode;

[[gnu::tls_model("initial-exec")]] thread_local ThreadPool::Worker* ThreadPool::this_worker = nullptr;

/// One job while it runs. Runs nest when a job waits for the others.
class ThreadPool::Run final : public executor::detail::IJobObserver {
public:
    explicit Run(Worker& worker) noexcept
        : worker_{worker},
          options_{worker.pool->options_},
          weight_{options_.supervision->monitors(options_.monitoring)
                      ? monitor::sample_weight(worker.runs_since_sleep++)
                      : 0} {
        worker.active.store(outer_runs_ + 1, std::memory_order_relaxed);
        if (weight_ > 0 || is_watched()) began_ = monotonic_now();
        if (is_watched()) worker.overdue_at.store(began_ + options_.timeout, std::memory_order_relaxed);
    }
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run() override { end(); }

    void settle(const std::exception_ptr& failure) noexcept override {
        if (weight_ > 0) worker_.times.add(monotonic_now() - began_, weight_);
        end();
        (failure ? worker_.failed : worker_.completed).add();
        if (failure) options_.supervision->report(FailureKind::TaskException, options_.name, failure);
    }

private:
    [[nodiscard]] bool is_watched() const noexcept { return options_.timeout > 0ns && outer_runs_ == 0; }

    void end() noexcept {
        worker_.active.store(outer_runs_, std::memory_order_relaxed);
        if (is_watched() && worker_.overdue_at.exchange(never, std::memory_order_relaxed) < monotonic_now()) {
            worker_.pool->report_overrun();
        }
    }

    Worker& worker_;
    const PoolOptions& options_;
    unsigned weight_;
    std::size_t outer_runs_ = worker_.active.load(std::memory_order_relaxed);
    Time began_{};
};

ThreadPool::ThreadPool(PoolOptions options)
    : options_{std::move(options)},
      most_spinners_{rt::usable_cores() - 1},  // one core is left for whoever submits
      queue_{options_.capacity, options_.threads, options_.work_stealing},
      workers_(options_.threads) {}

ThreadPool::~ThreadPool() {
    close(false);
    join();
}

ExecutorResult ThreadPool::start(std::span<const int> cpus, int priority) {
    for (std::size_t index = 0; index < workers_.size(); ++index) {
        Worker& worker = workers_[index];
        worker.pool = this;
        worker.index = index;
        auto thread = rt::Thread::spawn(
            fmt::format("pool-{}", index), [this, &worker] { work(worker); }, options_.kind);
        if (!thread) return refusal(Code::StartFailed, thread.error());
        worker.thread = std::move(*thread);
        if (auto set = rt::set_scheduling(*worker.thread, cpus, priority); !set) return set;
    }
    if (options_.timeout == 0ns) return {};
    auto watchdog = rt::Loop::create("pool-watchdog", options_.kind);
    if (!watchdog) return refusal(Code::StartFailed, watchdog.error());
    watchdog_ = std::move(*watchdog);
    watchdog_->start(*this);
    return {};
}

ThreadPool::Admission ThreadPool::try_post(Job& job, int priority, Affinity affinity) noexcept {
    if (closed_.load()) return Code::Stopped;
    // Checked again after reserving: join() then either waits for this job, or has closed the pool in time to be seen
    // here.
    const auto ticket = queue_.reserve();
    if (closed_.load()) {
        if (ticket) {
            queue_.cancel(*ticket);
            finish_elsewhere();
        }
        return Code::Stopped;
    }
    if (!ticket) return Code::QueueFull;
    const bool stays = affinity == Affinity::this_worker && this_worker != nullptr && this_worker->pool == this;
    queue_.push(*ticket, job, priority, watchdog_ ? monotonic_now() + options_.timeout : never,
                stays ? std::optional{this_worker->index} : std::nullopt);
    idlers_.wake_one();
    if (watchdog_ && !watching_.load()) watchdog_->wake();  // every producer, since another may have been preempted
    return Code::Ok;
}

ThreadPool::Admission ThreadPool::post_by(Time deadline, Job& job, int priority) noexcept {
    Admission admission = Code::QueueFull;
    room_.wait_until(deadline, [&] { return (admission = try_post(job, priority)) != Code::QueueFull; });
    return admission;
}

void ThreadPool::work(Worker& worker) noexcept {
    this_worker = &worker;
    const monitor::Supervision::Serving serving{*options_.supervision};
    JobQueue::Taken taken;
    while (pop(worker, taken) || search(worker, taken)) serve(worker, taken);
}

/// Returns false when the worker is to exit.
bool ThreadPool::search(Worker& worker, JobQueue::Taken& taken) noexcept {
    constexpr Duration spin = 30us;  // about what sleeping and waking would cost
    idle_.notify();
    const unsigned searchers = idlers_.begin_search();
    // Each look takes a cache line from the producer, so the more are searching, the less often each looks.
    const Duration pause = std::min(searchers, 8U) * 1us;
    Time tired = searchers <= most_spinners_ ? monotonic_now() + spin : Time{};
    while (!exiting_.load()) {
        if (monotonic_now() < tired) {
            spin_for(pause);
        } else {
            idlers_.sleep([this] { return !queue_.empty() || exiting_.load(); });
            worker.runs_since_sleep = 0;
            if (most_spinners_ > 0) tired = monotonic_now() + spin;
        }
        if (!pop(worker, taken)) continue;
        idlers_.end_search();
        if (!queue_.empty()) idlers_.wake_one();
        return true;
    }
    idlers_.end_search();
    idlers_.wake_all();
    return false;
}

bool ThreadPool::pop(Worker& worker, JobQueue::Taken& taken) noexcept {
    if (!queue_.pop(worker.index, worker.finished.load(std::memory_order_relaxed), taken)) return false;
    room_.notify(1);
    return true;
}

void ThreadPool::serve(Worker& worker, JobQueue::Taken& taken) noexcept {
    if (taken.stolen) worker.stolen.add();
    if (discarding_.load()) {
        abandon(taken.job, stopped_error());
    } else if (taken.expiry != never && taken.expiry <= monotonic_now()) {
        expire(taken.job);
    } else {
        Run run{worker};
        taken.job->run(run);
    }
    taken.job.reset();
    worker.finished.store(worker.finished.load(std::memory_order_relaxed) + 1);
}

Time ThreadPool::step() noexcept {
    const monitor::Supervision::Serving serving{*options_.supervision};
    const Time now = monotonic_now();
    Time next = now + options_.timeout;
    for (JobQueue::Taken taken; queue_.pop_expired(now, next, taken); finish_elsewhere()) {
        room_.notify(1);
        expire(taken.job);
    }
    for (Worker& worker : workers_) {
        Time overdue = worker.overdue_at.load(std::memory_order_relaxed);
        if (overdue > now) {
            next = std::min(next, overdue);
        } else if (worker.overdue_at.compare_exchange_strong(overdue, never, std::memory_order_relaxed)) {
            report_overrun();
        }
    }
    watching_.store(false);
    if (unfinished() == 0) return never;
    watching_.store(true);
    return next;
}

void ThreadPool::abandon(Job& job, const std::exception_ptr& reason) noexcept {
    abandoned_.add_shared();
    job->abandon(reason);
    job.reset();
}

void ThreadPool::expire(Job& job) noexcept {
    const auto reason = exception_of(Code::TimedOut, {fmt::format("a task timed out after {} in the queue of '{}'",
                                                                  format_duration(options_.timeout), options_.name),
                                                      "add threads, or raise task_timeout_ms"});
    timed_out_.add_shared();
    options_.supervision->report(FailureKind::TaskTimeout, options_.name, reason);
    abandon(job, reason);
}

void ThreadPool::report_overrun() noexcept {
    timed_out_.add_shared();
    options_.supervision->report(
        FailureKind::TaskTimeout, options_.name,
        exception_of(Code::TimedOut, {fmt::format("a task of '{}' has run for more than its timeout of {}",
                                                  options_.name, format_duration(options_.timeout))}));
}

std::exception_ptr ThreadPool::stopped_error() const {
    return exception_of(Code::Stopped, {fmt::format("the pool '{}' has stopped", options_.name)});
}

void ThreadPool::finish_elsewhere() noexcept {
    finished_elsewhere_.fetch_add(1);
    idle_.notify();
}

std::uint64_t ThreadPool::unfinished() const noexcept {
    // What is over is read first, so the answer is never too low.
    std::uint64_t finished = finished_elsewhere_.load();
    for (const Worker& worker : workers_) finished += worker.finished.load();
    return queue_.reserved() - finished;
}

void ThreadPool::wait_idle() noexcept {
    if (this_worker == nullptr || this_worker->pool != this) {
        // A callback, a GPU job or a cycle may be what a job is waiting for.
        if (options_.supervision->is_served_by_this_thread()) return;
        idle_.wait_until(never, [this] { return unfinished() == 0; });
        return;
    }
    waiting_inside_.fetch_add(1);
    for (JobQueue::Taken taken; unfinished() > waiting_inside_.load();) {
        if (pop(*this_worker, taken)) {
            serve(*this_worker, taken);
        } else {
            std::this_thread::sleep_for(200us);
        }
    }
    waiting_inside_.fetch_sub(1);
}

void ThreadPool::close(bool finish_queued) noexcept {
    if (!finish_queued) discarding_.store(true);
    closed_.store(true);
    room_.notify();
    if (finish_queued) return;
    const monitor::Supervision::Serving serving{*options_.supervision};
    // Not left to the workers: they may all be in jobs that wait for these.
    Time next = never;
    for (JobQueue::Taken taken; queue_.pop_expired(never, next, taken); finish_elsewhere()) {
        abandon(taken.job, stopped_error());
    }
}

void ThreadPool::join() noexcept {
    idle_.wait_until(never, [this] { return unfinished() == 0; });
    const std::lock_guard lock{join_mutex_};
    exiting_.store(true);
    idlers_.wake_all();
    for (Worker& worker : workers_) worker.thread.reset();
    if (watchdog_) watchdog_->stop();
}

AsyncExecutorStatus ThreadPool::status() const {
    AsyncExecutorStatus status{.name = options_.name,
                               .is_running = !closed_.load(),
                               .failed_tasks = abandoned_.value(),
                               .queue_size = queue_.size(),
                               .thread_count = workers_.size(),
                               .timed_out_tasks = timed_out_.value()};
    std::uint64_t total_ns = 0;
    std::uint64_t timed = 0;
    for (const Worker& worker : workers_) {
        status.active_tasks += worker.active.load(std::memory_order_relaxed);
        status.completed_tasks += worker.completed.value();
        status.failed_tasks += worker.failed.value();
        status.stolen_tasks += worker.stolen.value();
        total_ns += worker.times.total_ns.value();
        timed += worker.times.count.value();
    }
    status.avg_task_time_ms = monitor::mean_of(total_ns, timed) / 1e6;
    return status;
}

}  // namespace executor::pool
