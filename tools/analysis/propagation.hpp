#pragma once

#include "tools/analysis/dataflow.hpp"
#include "tools/analysis/traffic.hpp"

namespace executor::analysis {

/// Sets every arrival and response in both. A step's response is jitter to the next, so they are computed in rounds
/// until none grows. Threads: any. Realtime: unsafe.
void find_responses(Dataflow& flow, Traffic& traffic);

}  // namespace executor::analysis
