#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

namespace executor::test {

/// This process's threads with their names, oldest first. One that was just joined can still be among them.
[[nodiscard]] std::vector<std::pair<pid_t, std::string>> list_threads();

/// The id of this process's newest thread with that name. Throws if there is none.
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
