#include "src/rt/cycle_executor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/core/period.hpp"
#include "src/rt/scheduling.hpp"

namespace executor::rt {
namespace {

using Code = ExecutorErrorCode;

[[gnu::tls_model("initial-exec")]] thread_local const CycleExecutor* cycling = nullptr;
thread_local bool tidying = false;

}  // namespace

ExecutorResult CycleExecutor::check(const RealtimeThreadConfig& config) {
    if (config.cycle_period_ns <= 0 || Duration{config.cycle_period_ns} > longest_wait) {
        return refusal(Code::InvalidArgument, {fmt::format("cycle_period_ns is {}", config.cycle_period_ns),
                                               "give a positive period, such as 1000000 for 1 ms"});
    }
    if (config.queue_capacity == 0 || config.queue_capacity > 1U << 20U) {
        return refusal(Code::InvalidQueueSize,
                       {fmt::format("queue_capacity is {}", config.queue_capacity), "choose 1 to 1048576"});
    }
    return check_priority(config.thread_priority);
}

CycleExecutor::CycleExecutor(std::string name, RealtimeThreadConfig config,
                             std::shared_ptr<monitor::Supervision> supervision)
    : name_{std::move(name)},
      config_{std::move(config)},
      supervision_{std::move(supervision)},
      tasks_{config_.queue_capacity},
      queued_{config_.queue_capacity},
      spent_{config_.queue_capacity} {
    if (config_.cycle_callback) callback_ = executor::detail::plain_job(std::cref(config_.cycle_callback));
}

CycleExecutor::~CycleExecutor() {
    CycleExecutor::stop();
    if (housekeeping_) housekeeping_->stop();
}

ExecutorResult CycleExecutor::start() {
    std::unique_lock lock{control_mutex_, std::defer_lock};
    if (cycling != this) lock.lock();
    if (cycling == this || running_.load()) {
        return refusal(Code::AlreadyRunning, {fmt::format("the realtime task '{}' is already running", name_)});
    }
    loop_.reset();  // one that has stopped itself
    if (!housekeeping_) {
        auto created = Loop::create("tidy-" + name_, Thread::Kind::ordinary);
        if (!created) return refusal(Code::StartFailed, created.error());
        housekeeping_ = std::move(*created);
        housekeeping_->start(housekeeper_);
    }
    auto loop = Loop::create(config_.thread_name.empty() ? name_ : config_.thread_name);
    if (!loop) return refusal(Code::StartFailed, loop.error());
    if (auto set = set_scheduling((*loop)->thread(), config_.cpu_affinity, config_.thread_priority); !set) return set;
    loop_ = std::move(*loop);
    release_ = never;
    running_.store(true);
    loop_->start(*this);
    return {};
}

void CycleExecutor::close() noexcept {
    if (running_.exchange(false)) housekeeping_->wake();
}

void CycleExecutor::stop() {
    if (cycling != nullptr) return close();
    {
        const std::lock_guard lock{control_mutex_};
        close();
        loop_.reset();
    }
    if (!tidying) tidy();
}

ExecutorErrorCode CycleExecutor::push(executor::detail::Job& job) noexcept {
    const bool running = running_.load();
    const auto index = running ? tasks_.take() : std::nullopt;
    if (!index) {
        dropped_.add_shared();
        return running ? Code::QueueFull : Code::Stopped;
    }
    tasks_[*index] = std::move(job);
    queued_.push(*index);
    if (!running_.load()) housekeeping_->wake();  // a stop may have missed it
    return Code::Ok;
}

Time CycleExecutor::step() noexcept {
    if (!running_.load()) return never;
    const Duration period{config_.cycle_period_ns};
    // A wake-up mostly takes longer than this, so asking for it early seldom leaves anything to spin for.
    const Duration lead = std::min<Duration>(period / 100, std::chrono::microseconds{10});
    Time began = monotonic_now();
    if (release_ == never) first_release_.store(release_ = began, std::memory_order_relaxed);
    if (began < release_ - lead) return release_ - lead;
    while (began < release_) began = monotonic_now();
    cycling = this;
    const monitor::Supervision::Serving serving{*supervision_};
    const Duration delay = began - release_;
    skipped_.add(advance_releases(release_, period, began) - 1);

    // Only those that are there now, so that pushing cannot keep a cycle from ending.
    std::size_t tasks = queued_.size();
    if (callback_) callback_->run(*this);
    for (; tasks > 0; --tasks) {
        const auto index = queued_.pop();
        if (!index) break;
        tasks_[*index]->run(*this);
        spent_.push(*index);
        wake_after_step(*housekeeping_);
    }

    const Time ended = monotonic_now();
    skipped_.add(advance_releases(release_, period, ended));
    if (supervision_->monitors(true)) {
        cycle_times_.add(ended - began);
        delays_.add(delay);
    }
    cycles_.add();
    return release_ - lead;
}

void CycleExecutor::settle(const std::exception_ptr& failure) noexcept {
    if (!failure) return;
    exceptions_.add();
    const auto index = failures_.take();
    if (!index) return;  // the callback cannot keep up, and the count must do
    failures_[*index] = failure;
    unreported_.push(*index);
    wake_after_step(*housekeeping_);
}

Time CycleExecutor::Housekeeper::step() noexcept {
    owner.tidy();
    return never;
}

void CycleExecutor::tidy() noexcept {
    const std::lock_guard exclusive{tidy_mutex_};  // so that none of the user's code is still running after stop()
    const monitor::Supervision::Serving serving{*supervision_};
    tidying = true;
    while (const auto index = queued_.pop_if([this](std::uint32_t) { return !running_.load(); })) {
        dropped_.add_shared();
        spent_.push(*index);
    }
    while (const auto index = spent_.pop()) {
        tasks_[*index].reset();
        tasks_.give_back(*index);
    }
    // A bounded number, so that a cycle that always throws cannot hold up the tasks above.
    for (std::size_t left = unreported_.size(); left > 0; --left) {
        const auto index = unreported_.pop();
        if (!index) break;
        const std::exception_ptr failure = std::exchange(failures_[*index], nullptr);
        failures_.give_back(*index);
        {
            const std::lock_guard lock{error_mutex_};
            last_error_ = message_of(failure);
        }
        supervision_->report(FailureKind::TaskException, name_, failure);
    }
    tidying = false;
}

RealtimeExecutorStatus CycleExecutor::get_status() const {
    const std::lock_guard lock{error_mutex_};
    return {.name = name_,
            .is_running = running_.load(),
            .cycle_count = static_cast<std::int64_t>(cycles_.value()),
            .cycle_timeout_count = static_cast<std::int64_t>(skipped_.value()),
            .avg_cycle_time_ns = monitor::mean_of(cycle_times_.total_ns.value(), cycle_times_.count.value()),
            .max_cycle_time_ns = static_cast<double>(cycle_times_.max_ns.load(std::memory_order_relaxed)),
            .dropped_task_count = dropped_.value(),
            .exception_count = exceptions_.value(),
            .max_wakeup_delay_ns = static_cast<double>(delays_.max_ns.load(std::memory_order_relaxed)),
            .first_release_ns = first_release_.load(std::memory_order_relaxed).time_since_epoch().count(),
            .last_error_message = last_error_};
}

}  // namespace executor::rt
