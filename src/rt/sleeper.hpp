#pragma once

#include <atomic>
#include <cstdint>

#include "src/core/clock.hpp"
#include "src/core/result.hpp"
#include "src/core/runnable.hpp"
#include "src/core/unique_fd.hpp"

namespace executor::rt {

/// The one place where a thread sleeps: until an absolute time, a wake-up or a readable descriptor.
class Sleeper final : public IWaker {
public:
    /// Also end each sleep when `fd` is readable. Threads: set-up only.
    Result<void> watch(int fd);

    /// Returns at once if wake() was called since the last return. Threads: one. Realtime: safe.
    void sleep_until(Time deadline) noexcept;

    /// Makes a system call only if the thread is asleep.
    void wake() noexcept override;

private:
    enum State : std::uint32_t { awake = 0, woken = 1, asleep = 2 };

    void poll_until(Time deadline) noexcept;

    std::atomic<std::uint32_t> state_{awake};
    int watched_ = -1;
    UniqueFd event_;
    UniqueFd timer_;
    Time timer_due_ = never;
};

}  // namespace executor::rt
