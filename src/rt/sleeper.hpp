#pragma once

#include <atomic>
#include <cstdint>

#include "src/core/clock.hpp"
#include "src/core/result.hpp"
#include "src/core/runnable.hpp"
#include "src/support/unique_fd.hpp"

namespace executor::rt {

/// A semaphore that is not this library's, and that others post too. Realtime: safe.
class ISemaphore {
public:
    virtual ~ISemaphore() = default;
    /// It may return early. Threads: one.
    virtual void wait_until(Time deadline) noexcept = 0;
    /// Threads: any.
    virtual void post() noexcept = 0;
};

/// The one place where a thread sleeps: until an absolute time, a wake-up or a readable descriptor.
class Sleeper final : public IWaker {
public:
    /// Also end each sleep when `fd` is readable. Threads: set-up only.
    Result<void> watch(int fd);
    /// Or else, when `semaphore` is posted. Threads: any, before the first sleep.
    void watch(ISemaphore& semaphore) noexcept { semaphore_ = &semaphore; }

    /// Returns at once if wake() was called since the last return. Threads: one. Realtime: safe.
    void sleep_until(Time deadline, bool watches_descriptor = true) noexcept;

    /// Makes a system call only if the thread is asleep.
    void wake() noexcept override;

private:
    enum State : std::uint32_t { awake = 0, woken = 1, asleep = 2 };

    void poll_until(Time deadline, int descriptor) noexcept;

    std::atomic<std::uint32_t> state_{awake};
    int watched_ = -1;
    ISemaphore* semaphore_ = nullptr;
    UniqueFd event_;
    UniqueFd timer_;
    Time timer_due_ = never;
};

}  // namespace executor::rt
