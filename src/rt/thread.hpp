#pragma once

#include <pthread.h>

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "src/core/result.hpp"

namespace executor::rt {

/// A named thread with a faulted-in stack and no signals. It starts with ordinary scheduling, and its owner sets
/// priority and cores, so that a refusal comes back as a value. Threads: the owner's. Realtime: unsafe.
class Thread {
public:
    static constexpr std::size_t realtime_stack = std::size_t{1} << 20U;
    static constexpr std::size_t ordinary_stack = std::size_t{8} << 20U;  ///< for code that was written for std::thread

    [[nodiscard]] static Result<std::unique_ptr<Thread>> spawn(std::string name, std::function<void()> body,
                                                               std::size_t stack_bytes = realtime_stack);
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    /// Waits for the body to return.
    ~Thread();

    /// SCHED_FIFO at 1 to 99; 0 changes nothing.
    Result<void> set_priority(int priority);
    /// An empty list changes nothing.
    Result<void> set_affinity(std::span<const int> cpus);

private:
    Thread(std::string name, std::function<void()> body) : name_{std::move(name)}, body_{std::move(body)} {}
    static void* enter(void* self) noexcept;

    std::string name_;
    std::function<void()> body_;
    pthread_t handle_{};
    bool started_ = false;
};

/// How many cores the calling thread may run on. Threads: any. Realtime: unsafe.
[[nodiscard]] unsigned usable_cores() noexcept;

}  // namespace executor::rt
