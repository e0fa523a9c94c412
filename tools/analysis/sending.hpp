#pragma once

#include "tools/analysis/steps.hpp"
#include "tools/analysis/traffic.hpp"

/// This node's frames, from falling due to their last bit. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// Sets the releases of all that sends, the arrivals of our flows, and how each bus is refilled. Returns whether a
/// frame's way has changed.
bool propagate_to_buses(Dataflow& flow, Traffic& traffic);

/// Of a flow of ours. Those of a route begin with the frame's arrival.
[[nodiscard]] Steps steps_of_frame(const Dataflow& flow, const Bus& bus, std::size_t index);

/// From a write to its frame's falling due, if that can take time.
[[nodiscard]] Steps wait_for_frame(const Dataflow& flow, const Sender& sender);

/// Whether a value can be written over before its frame has left.
[[nodiscard]] bool can_be_superseded(const Dataflow& flow, const Bus& bus, std::size_t index);

}  // namespace executor::analysis
