#pragma once

#include "src/core/result.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor::rt {

/// Faults in and locks all memory, present and future. Call it last: drivers map a great deal as they start.
Result<void> lock_memory();

/// Fails at once, and locks nothing, where lock_memory() is already certain to fail.
Result<void> check_memory_lock();

}  // namespace executor::rt
