#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "src/core/memory.hpp"

namespace executor {

/// For sections of nanoseconds, where a mutex would be most of the cost. A waiter soon sleeps, so a preempted holder
/// gets to run. Threads: any. Realtime: unsafe.
class SpinLock {
public:
    void lock() noexcept {
        for (unsigned tries = 0; held_.exchange(true, std::memory_order_acquire); ++tries) {
            if (tries < 64) {
                cpu_relax();
            } else {
                std::this_thread::sleep_for(std::chrono::microseconds{20});
            }
        }
    }
    void unlock() noexcept { held_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> held_{false};
};

}  // namespace executor
