#pragma once

#include <atomic>
#include <deque>

#include "src/core/clock.hpp"
#include "src/core/runnable.hpp"
#include "src/pool/thread_pool.hpp"

namespace executor::pool {

/// Hosts runnables on a pool. Each has at most one job queued or running, so it never runs beside itself.
/// This object is their timer, and needs a host of its own.
class Strands final : public IRunnable {
public:
    /// `timer` wakes the host of this object. The pool must be stopped before this object goes.
    Strands(ThreadPool& pool, IWaker& timer) noexcept : pool_{pool}, timer_{timer} {}

    /// Returns the runnable's waker. It first runs at the timer's first step. Threads: set-up only.
    IWaker& host(IRunnable& runnable) { return strands_.emplace_back(*this, runnable); }

    Time step() noexcept override;

private:
    class Strand final : public IWaker {
    public:
        Strand(Strands& owner, IRunnable& runnable) noexcept : owner_{owner}, runnable_{runnable} {}
        void wake() noexcept override;
        Time fire_if_due(Time now) noexcept;

    private:
        void post() noexcept;
        void run() noexcept;

        Strands& owner_;
        IRunnable& runnable_;
        std::atomic<unsigned> requests_{0};  // not zero from the first wake until a step has answered them all
        std::atomic<Time> retry_{never};     // when to post again, after a full queue
        std::atomic<Time> due_{Time{}};
    };

    ThreadPool& pool_;
    IWaker& timer_;
    std::deque<Strand> strands_;
};

}  // namespace executor::pool
