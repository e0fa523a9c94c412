#pragma once

#include "tools/analysis/dataflow.hpp"
#include "tools/analysis/traffic.hpp"

namespace executor::analysis {

/// What the bounds take for granted, a sentence each. Both have been analysed. Threads: any. Realtime: unsafe.
[[nodiscard]] std::vector<std::string> assumptions_of(const Dataflow& flow, const Traffic& traffic);

/// The messages that may be on a bus, and add no load since they have no rate.
[[nodiscard]] std::size_t count_unrated(const Bus& bus);

}  // namespace executor::analysis
