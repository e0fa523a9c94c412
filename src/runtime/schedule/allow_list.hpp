#pragma once

#include <string_view>

#include "src/core/result.hpp"

/// Keeps a thread to the system calls of its socket, its timer and wake-ups. Any other ends the process with status 1,
/// and a message that names the thread and the call. Realtime: unsafe.
namespace executor::runtime {

/// Before any thread is confined. Fails if the kernel has no seccomp filters. `before_exit` is called in a signal
/// handler. Threads: the main one.
Result<void> prepare_allow_list(void (*before_exit)());

/// For the rest of the calling thread's life. `name` must last as long.
void confine_this_thread(std::string_view name) noexcept;

}  // namespace executor::runtime
