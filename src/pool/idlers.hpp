#pragma once

#include <semaphore.h>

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
    unsigned begin_search() noexcept { return searching_.fetch_add(1) + 1; }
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
        if (sleeping_.load() != 0 && searching_.load() == 0) release_sleeper();
    }

    void wake_all() noexcept {
        while (release_sleeper()) {
        }
    }

private:
    bool release_sleeper() noexcept {
        unsigned sleeping = sleeping_.load();
        while (sleeping != 0 && !sleeping_.compare_exchange_weak(sleeping, sleeping - 1)) {
        }
        if (sleeping == 0) return false;
        begin_search();  // on its behalf, so that the next job does not wake another
        ::sem_post(&permits_);
        return true;
    }

    alignas(cache_line) std::atomic<unsigned> sleeping_{0};
    alignas(cache_line) std::atomic<unsigned> searching_{0};
    sem_t permits_{};
};

}  // namespace executor::pool
