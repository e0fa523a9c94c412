#pragma once

#include "src/runtime/supervise/progress_monitor.hpp"

/// What the buses get while something is in trouble. Threads: the watchdog's. Realtime: unsafe.
namespace executor::runtime {

/// Gives its substitute to every message that depends on something in trouble, and its value back to the others.
void withhold_outputs(Dataflow& dataflow, const ProgressMonitor& progress, bool is_stopping);

/// Sends in place of each channel whose thread is stuck. Returns when it is next due, on the monotonic clock.
Time send_for_stuck_channels(Dataflow& dataflow, const ProgressMonitor& progress);

}  // namespace executor::runtime
