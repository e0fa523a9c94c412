#pragma once

#include <semaphore.h>

#include <algorithm>
#include <atomic>

#include "src/core/memory.hpp"

namespace executor::pool {

/// Decides when a sleeping worker must be woken: for a new job, unless another worker is searching anyway. A worker
/// that stops searching looks at the queue once more and calls wake_one() if anything is left. All of it is
/// sequentially consistent, so either that look sees the job, or the producer sees that no one searches. Threads: any.
/// Realtime: safe, but for sleep().
class Idlers {
public:
    Idlers() noexcept { ::sem_init(&permits_, 0, 0); }
    Idlers(const Idlers&) = delete;
    Idlers& operator=(const Idlers&) = delete;
    ~Idlers() { ::sem_destroy(&permits_); }

    /// Returns how many are searching now.
    unsigned begin_search() noexcept { return static_cast<unsigned>(std::max(searching_.fetch_add(1), 0) + 1); }
    void end_search() noexcept { searching_.fetch_sub(1); }

    /// For a worker that is searching, and is again on return. It stays awake if `has_work`.
    template <class Predicate>
    void sleep(const Predicate& has_work) noexcept {
        sleeping_.fetch_add(1);
        end_search();
        if (has_work()) wake_one();
        while (::sem_wait(&permits_) != 0) {
        }
    }

    void wake_one() noexcept {
        // In this order, since `sleeping_` rarely changes while the pool is busy.
        if (sleeping_.load() > 0 && searching_.load() <= 0) release_sleeper();
    }

    void wake_all() noexcept {
        while (sleeping_.load() > 0) release_sleeper();
    }

private:
    /// It posts first, so that no one relies on a wake-up that a preempted thread has yet to make. Two threads may then
    /// post for one sleeper, and the spare permit costs a worker one more look.
    void release_sleeper() noexcept {
        ::sem_post(&permits_);
        sleeping_.fetch_sub(1);
        searching_.fetch_add(1);  // on its behalf, so that the next job does not wake another
    }

    // Each counts a permit as a worker that has woken, so either can be below zero for a while.
    alignas(cache_line) std::atomic<int> sleeping_{0};
    alignas(cache_line) std::atomic<int> searching_{0};
    sem_t permits_{};
};

}  // namespace executor::pool
