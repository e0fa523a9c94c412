#include "src/pool/pool_executor.hpp"

#include <fmt/core.h>

#include "src/support/failure.hpp"

namespace executor::pool {
namespace {

using Code = ExecutorErrorCode;

Error explain(Code code, const PoolOptions& pool) {
    switch (code) {
        case Code::QueueFull:
            return {fmt::format("the queue of the pool '{}' is full with {} tasks", pool.name, pool.capacity),
                    "raise its capacity, or wait for room with submit_blocking"};
        case Code::InvalidArgument: return {"there is no such priority", "choose from 0 (low) to 3 (critical)"};
        case Code::StartFailed: return {"cannot start the timers' thread", "raise `ulimit -u`, or free some memory"};
        default: return {fmt::format("the pool '{}' has stopped", pool.name), "submit before the shutdown"};
    }
}

}  // namespace

void PoolExecutor::close(bool finish_queued) {
    timers_.close();
    pool_.close(finish_queued);
}

void PoolExecutor::join() {
    timers_.join();
    pool_.join();
}

AsyncExecutorStatus PoolExecutor::get_status() const {
    AsyncExecutorStatus status = pool_.status();
    status.rejected_tasks = rejected_.value();
    status.skipped_periods = timers_.skipped_periods();
    return status;
}

void PoolExecutor::enqueue(Job& job, int priority, Duration patience) {
    Code code = is_priority(priority) ? pool_.try_post(job, priority) : Code::InvalidArgument;
    if (code == Code::QueueFull && patience > Duration::zero()) {
        code = pool_.post_by(monotonic_now() + patience, job, priority);
    }
    refuse(job, code);
}

void PoolExecutor::enqueue_delayed(Job& job, Duration delay) { refuse(job, timers_.add_delayed(job, delay)); }

bool PoolExecutor::try_enqueue(Job& job, int priority) noexcept {
    if (is_priority(priority) && pool_.try_post(job, priority) == Code::Ok) return true;
    rejected_.add_shared();
    return false;
}

std::string PoolExecutor::add_periodic(Job& job, Duration period) {
    if (period <= Duration::zero()) fail(Code::InvalidArgument, {"the period is not positive", "give at least 1 ms"});
    std::string id;
    refuse(job, timers_.add_periodic(job, period, id));
    return id;
}

void PoolExecutor::refuse(Job& job, Code code) {
    if (code == Code::Ok) return;
    const PoolOptions& options = pool_.options();
    const std::exception_ptr reason = exception_of(code, explain(code, options));
    rejected_.add_shared();
    options.supervision->report(FailureKind::SubmitRejected, options.name, reason);
    job->abandon(reason);
}

}  // namespace executor::pool
