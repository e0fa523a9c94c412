#pragma once

#include "tools/analysis/steps.hpp"
#include "tools/analysis/traffic.hpp"

/// Threads: one at a time. Realtime: unsafe.
namespace executor::analysis {

/// From the last bit of a chain's input frame to the last bit of its output frame.
[[nodiscard]] std::vector<Step> steps_of(const model::Chain& chain, const model::System& system,
                                         const Dataflow& dataflow, const Traffic& traffic);

/// Gives each step only its own cost, and adds a step for the waiting. Steps that follow each other on one thread wait
/// together, and no longer than that thread stays busy.
[[nodiscard]] std::vector<Step> separate_waiting(const std::vector<Step>& steps, const Dataflow& dataflow);

}  // namespace executor::analysis
