#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <executor/gpu/types.hpp>

#include "src/core/memory.hpp"
#include "src/monitor/supervision.hpp"
#include "src/support/failure.hpp"

namespace executor::gpu {

/// What the streams of one executor share. Threads: any. Realtime: unsafe.
struct Ledger {
    using Lock = std::unique_lock<std::mutex>;

    Ledger(GpuExecutorConfig executor_config, std::shared_ptr<monitor::Supervision> shared) noexcept
        : config{std::move(executor_config)}, supervision{std::move(shared)} {}

    /// It is held for nanoseconds, and sleeping on it would cost both sides a system call.
    [[nodiscard]] Lock lock() const {
        for (int tries = 0; tries < 100; ++tries, cpu_relax()) {
            if (mutex.try_lock()) return {mutex, std::adopt_lock};
        }
        return Lock{mutex};
    }

    /// For a job to leave its stream.
    template <class Predicate>
    void wait(Lock& held, const Predicate& done) {
        ++waiters;
        job_left.wait(held, done);
        --waiters;
    }

    /// Jobs and copies that are queued or on the device. Without the lock.
    [[nodiscard]] std::uint64_t unfinished() const noexcept {
        const std::uint64_t done = finished.load(std::memory_order_acquire);
        return submitted.load(std::memory_order_acquire) - done;
    }

    /// Without the lock.
    void report(FailureKind kind, const std::exception_ptr& failure) {
        std::string message = message_of(failure);
        {
            const Lock held = lock();
            last_error.swap(message);
        }
        supervision->report(kind, config.name, failure);
    }

    const GpuExecutorConfig config;
    const std::shared_ptr<monitor::Supervision> supervision;
    std::atomic<bool> has_spinner{false};

    // Under the lock, as are the streams' queues. The atomic ones are also read without.
    alignas(cache_line) mutable std::mutex mutex;
    std::atomic<std::uint64_t> submitted{0};
    std::size_t queued = 0;
    std::size_t kernels = 0;
    std::atomic<std::uint64_t> finished{0};
    std::atomic<bool> running{true};
    unsigned waiters = 0;
    std::size_t completed = 0;
    std::size_t failed = 0;
    std::size_t rejected = 0;
    std::uint64_t weighted_ns = 0;
    std::uint64_t weights = 0;
    std::string last_error;
    std::condition_variable job_left;
};

}  // namespace executor::gpu
