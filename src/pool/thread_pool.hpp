#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "src/core/mpmc_ring.hpp"
#include "src/core/result.hpp"
#include "src/monitor/counter.hpp"
#include "src/rt/thread.hpp"

namespace executor::pool {

struct Job {
    void (*run)(void* context) noexcept = nullptr;
    void* context = nullptr;
};

/// A fixed number of ordinary threads behind a bounded queue. Idle workers sleep.
class ThreadPool {
public:
    /// Threads: any. Realtime: unsafe.
    [[nodiscard]] static Result<std::unique_ptr<ThreadPool>> create(unsigned threads, std::size_t capacity);
    ~ThreadPool() { stop(); }

    /// Returns false, and counts it, when the queue is full. Threads: any. Realtime: safe.
    [[nodiscard]] bool try_post(Job job) noexcept;

    /// Lets running jobs finish and starts no more. Threads: the owner's. Realtime: unsafe.
    void stop() noexcept;

    /// Threads: any. Realtime: safe.
    [[nodiscard]] std::uint64_t refused() const noexcept { return refused_.value(); }

private:
    explicit ThreadPool(std::size_t capacity) : queue_{capacity}, capacity_{capacity} {}
    void work() noexcept;
    void signal(int workers) noexcept;

    MpmcRing<Job> queue_;
    std::size_t capacity_;
    std::atomic<std::size_t> queued_{0};
    std::atomic<std::uint32_t> epoch_{0};
    std::atomic<std::uint32_t> sleepers_{0};
    std::atomic<bool> stopping_{false};
    monitor::Counter refused_;
    std::vector<std::unique_ptr<rt::Thread>> workers_;
};

}  // namespace executor::pool
