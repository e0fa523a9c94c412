#pragma once

#include "src/runtime/dataflow/dataflow.hpp"

/// What went through a dataflow, and what was lost. Realtime: unsafe.
namespace executor::runtime {

/// Threads: any, after the start.
void fill_stats(Stats& stats, Dataflow& dataflow);

/// After Dataflow::flush_counters(): fails unless on every edge, produced = delivered + counted losses.
[[nodiscard]] Result<void> audit(const Stats& stats, Dataflow& dataflow);

}  // namespace executor::runtime
