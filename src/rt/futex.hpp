#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

#include "src/core/clock.hpp"

/// std::atomic::wait has no deadline, and yields before it sleeps. Threads: any. Realtime: safe.
namespace executor::rt {

/// Sleeps while `word` is `expected`, at most until `deadline`. May return early.
inline void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline = never) noexcept {
    const timespec until = to_timespec(deadline);
    ::syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == never ? nullptr : &until, nullptr,
              FUTEX_BITSET_MATCH_ANY);
}

inline void futex_wake(std::atomic<std::uint32_t>& word, int threads) noexcept {
    ::syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads, nullptr, nullptr, 0);
}

}  // namespace executor::rt
