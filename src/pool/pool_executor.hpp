#pragma once

#include <string>
#include <utility>

#include <executor/pool/async_executor.hpp>

#include "src/pool/thread_pool.hpp"
#include "src/pool/timers.hpp"

namespace executor::pool {

/// A pool and its timers, as the run-time API sees them: what they refuse is counted, reported, and put in the future.
/// Threads: any. Realtime: unsafe.
class PoolExecutor final : public IAsyncExecutor {
public:
    explicit PoolExecutor(PoolOptions options) : pool_{std::move(options)} {}

    [[nodiscard]] ThreadPool& pool() noexcept { return pool_; }
    /// As the pool's. Delayed jobs that are not queued yet are abandoned either way.
    void close(bool finish_queued);
    void join();

    void wait_for_completion() override { pool_.wait_idle(); }
    [[nodiscard]] AsyncExecutorStatus get_status() const override;

private:
    void enqueue(Job& job, int priority, Duration patience) override;
    void enqueue_delayed(Job& job, Duration delay) override;
    bool try_enqueue(Job& job, int priority) noexcept override;
    std::string add_periodic(Job& job, Duration period) override;
    bool cancel(const std::string& id) override { return timers_.cancel(id); }
    /// Does nothing for Ok.
    void refuse(Job& job, ExecutorErrorCode code);

    ThreadPool pool_;
    Timers timers_{pool_};
    monitor::Counter rejected_;
};

}  // namespace executor::pool
