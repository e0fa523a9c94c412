#pragma once

#include <functional>
#include <memory>
#include <string>

#include <executor/runtime/detail/config.hpp>

#include "src/core/result.hpp"
#include "src/pool/thread_pool.hpp"
#include "src/runtime/notify.hpp"
#include "src/runtime/schedule/worker.hpp"

namespace executor::runtime {

/// Gives workers their turns: on threads in real time, or one at a time in virtual time.
/// Threads: the one that runs the system. Realtime: unsafe.
class IScheduler {
public:
    virtual ~IScheduler() = default;

    /// Binds the worker's waker. Nothing runs before start().
    virtual Result<void> host(Worker& worker) = 0;

    /// Gives a thread that is no worker's its priority and core.
    virtual Result<void> configure(rt::Thread& thread, const rt::detail::ThreadConfig& config) = 0;

    /// The last step of set-up.
    virtual Result<void> lock_memory() = 0;

    virtual void start() = 0;

    /// Returns at `limit`, which is monotonic in real time, or soon after `done` holds.
    virtual void run_until(Time limit, const std::function<bool()>& done) = 0;

    /// No worker runs afterwards.
    virtual void stop() noexcept = 0;

    /// Whether every priority, core and lock that was asked for was granted.
    [[nodiscard]] virtual bool is_realtime() const noexcept = 0;
};

/// With `best_effort`, what the system refuses is told to `notify` instead of failing. `pool` hosts the pooled
/// workers, and must stop before the scheduler. It may be null if there are none.
[[nodiscard]] std::unique_ptr<IScheduler> make_thread_scheduler(pool::ThreadPool* pool, bool best_effort,
                                                                Notify notify);

/// Picks by time, then priority, then the order of host(), and moves `clock`.
[[nodiscard]] std::unique_ptr<IScheduler> make_virtual_scheduler(Clock& clock);

}  // namespace executor::runtime
