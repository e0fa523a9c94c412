#pragma once

#include <pthread.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "src/core/result.hpp"

namespace executor::rt {

/// A named thread with a faulted-in stack. It starts with ordinary scheduling, and its owner sets
/// priority and cores, so that a refusal comes back as a value. Threads: the owner's. Realtime: unsafe.
class Thread {
public:
    /// A realtime thread has 1 MiB of stack and takes no signals. An ordinary one is as a std::thread would be.
    enum class Kind : std::uint8_t { realtime, ordinary };

    [[nodiscard]] static Result<std::unique_ptr<Thread>> spawn(std::string name, std::function<void()> body,
                                                               Kind kind = Kind::realtime);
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
    cpu_set_t first_cores_{};
    bool started_ = false;
};

/// How many cores a thread that is spawned now may run on. Threads: any. Realtime: unsafe.
[[nodiscard]] unsigned usable_cores() noexcept;

}  // namespace executor::rt
