#pragma once

#include "tools/analysis/steps.hpp"
#include "tools/analysis/traffic.hpp"

namespace executor::analysis {

/// Sets every arrival and response in both. A step's response is jitter to the next, so they are computed in rounds
/// until none grows. Threads: any. Realtime: unsafe.
void find_responses(Dataflow& flow, Traffic& traffic);

/// From a task's release to its outputs. Threads: any. Realtime: unsafe.
[[nodiscard]] Steps steps_of_task(const Dataflow& flow, std::size_t task);

}  // namespace executor::analysis
