#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "src/core/runnable.hpp"
#include "src/rt/sleeper.hpp"
#include "src/rt/thread.hpp"

namespace executor::rt {

/// A thread that hosts one runnable. It is parked until start(), so that it can be configured, and memory can be
/// locked, before any work runs. Threads: the owner's, except wake(). Realtime: unsafe, except wake().
class Loop final : public IWaker {
public:
    [[nodiscard]] static Result<std::unique_ptr<Loop>> create(std::string name,
                                                              Thread::Kind kind = Thread::Kind::realtime);
    ~Loop() override { stop(); }

    /// Valid until stop().
    [[nodiscard]] Thread& thread() noexcept { return *thread_; }

    /// Also step whenever `fd` is readable. Before start() only.
    Result<void> watch(int fd) { return sleeper_.watch(fd); }
    void watch(ISemaphore& semaphore) noexcept { sleeper_.watch(semaphore); }

    void start(IRunnable& runnable) noexcept;

    /// Lets the current step finish, and ends the thread. Waking stays harmless.
    void stop() noexcept;

    void wake() noexcept override { sleeper_.wake(); }
    void warm_up() const noexcept override { prefetch_for_write(&sleeper_); }

private:
    Loop() = default;
    void run() noexcept;

    Sleeper parking_;
    alignas(cache_line) Sleeper sleeper_;  // apart from what a busy loop keeps reading
    alignas(cache_line) std::atomic<IRunnable*> runnable_{nullptr};
    std::atomic<bool> stopping_{false};
    std::unique_ptr<Thread> thread_;
};

/// What a step leaves for its host to do. Threads: the host's. Realtime: safe.
struct AfterStep {
    /// The two functions below use `after` from now on, if the calling thread calls them. It may be null.
    static void collect_in(AfterStep* after) noexcept;

    /// Returns whether the next sleep is to end for the descriptor.
    bool finish() noexcept {
        while (count > 0) wakers[--count]->wake();
        return !std::exchange(ignores_descriptor, false);
    }

    std::array<IWaker*, 16> wakers{};
    std::size_t count = 0;
    bool ignores_descriptor = false;
};

/// Wakes `waker` once the calling loop has finished its step, to keep a system call out of a chain.
/// On a thread that is no loop it wakes at once. Threads: any. Realtime: safe.
void wake_after_step(IWaker& waker) noexcept;

/// Wakes another in that way.
class LateWaker final : public IWaker {
public:
    explicit LateWaker(IWaker& target) noexcept : target_{target} {}
    void wake() noexcept override { wake_after_step(target_); }

private:
    IWaker& target_;
};

/// The calling loop's next sleep does not end for its descriptor. Threads: any. Realtime: safe.
void ignore_descriptor_once() noexcept;

}  // namespace executor::rt
