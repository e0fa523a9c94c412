#pragma once

#include <atomic>
#include <climits>
#include <cstdint>

#include "src/core/clock.hpp"
#include "src/rt/futex.hpp"

namespace executor::rt {

/// A condition variable with no mutex, so that a realtime thread may notify. The condition must be written and read
/// with sequential consistency. Threads: any.
class Condition {
public:
    /// Returns whether `holds` became true by the deadline. Realtime: unsafe.
    template <class Predicate>
    bool wait_until(Time deadline, const Predicate& holds) noexcept {
        waiters_.fetch_add(1);
        bool held = false;
        while (true) {
            const std::uint32_t epoch = epoch_.load();
            held = holds();
            if (held || monotonic_now() >= deadline) break;
            futex_wait(epoch_, epoch, deadline);
        }
        waiters_.fetch_sub(1);
        return held;
    }

    /// One load if no one waits. Realtime: safe.
    void notify(int threads = INT_MAX) noexcept {
        if (waiters_.load() == 0) return;
        epoch_.fetch_add(1);
        futex_wake(epoch_, threads);
    }

private:
    std::atomic<std::uint32_t> waiters_{0};
    std::atomic<std::uint32_t> epoch_{0};
};

}  // namespace executor::rt
