#pragma once

#include <sys/types.h>

#include <string>

namespace executor::test {

/// The id of this process's thread with that name. Throws if there is none.
[[nodiscard]] pid_t thread_named(const std::string& name);

/// Stops a thread of this process wherever it is, until this object goes. One at a time.
class FrozenThread {
public:
    explicit FrozenThread(const std::string& name);
    FrozenThread(const FrozenThread&) = delete;
    FrozenThread& operator=(const FrozenThread&) = delete;
    ~FrozenThread();
};

/// Whether this process may use SCHED_FIFO.
[[nodiscard]] bool may_use_fifo();

}  // namespace executor::test
