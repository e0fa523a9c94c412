#pragma once

#include <chrono>

namespace executor {

using Duration = std::chrono::nanoseconds;

/// CLOCK_MONOTONIC in a running system, and the log's own time in a virtual-time replay.
using Time = std::chrono::time_point<std::chrono::steady_clock, Duration>;

}  // namespace executor
