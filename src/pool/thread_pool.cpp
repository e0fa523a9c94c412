#include "src/pool/thread_pool.hpp"

#include <climits>
#include <string>

#include "src/rt/futex.hpp"

namespace executor::pool {

Result<std::unique_ptr<ThreadPool>> ThreadPool::create(unsigned threads, std::size_t capacity) {
    std::unique_ptr<ThreadPool> pool{new ThreadPool{capacity}};
    for (unsigned i = 0; i < threads; ++i) {
        auto worker = rt::Thread::spawn("pool-" + std::to_string(i), [self = pool.get()] { self->work(); });
        EXECUTOR_TRY(worker);
        pool->workers_.push_back(std::move(*worker));
    }
    return pool;
}

bool ThreadPool::try_post(Job job) noexcept {
    if (queued_.fetch_add(1, std::memory_order_relaxed) >= capacity_ || !queue_.try_push(job)) {
        queued_.fetch_sub(1, std::memory_order_relaxed);
        refused_.add_shared();
        return false;
    }
    signal(1);
    return true;
}

void ThreadPool::stop() noexcept {
    stopping_.store(true);
    signal(INT_MAX);
    workers_.clear();
}

// Sequentially consistent on both sides: either the signal sees the sleeper, or the sleeper sees the new epoch.
void ThreadPool::signal(int workers) noexcept {
    epoch_.fetch_add(1);
    if (sleepers_.load() != 0) rt::futex_wake(epoch_, workers);
}

void ThreadPool::work() noexcept {
    while (true) {
        const std::uint32_t epoch = epoch_.load();
        if (stopping_.load()) return;
        if (Job job; queue_.try_pop(job)) {
            // A signal is spent in vain when an earlier, unfinished push hides its job. Pass it on.
            if (queued_.fetch_sub(1, std::memory_order_relaxed) > 1) signal(1);
            job.run(job.context);
        } else {
            sleepers_.fetch_add(1);
            if (epoch_.load() == epoch) rt::futex_wait(epoch_, epoch);
            sleepers_.fetch_sub(1);
        }
    }
}

}  // namespace executor::pool
