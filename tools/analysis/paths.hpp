#pragma once

#include "tools/analysis/steps.hpp"
#include "tools/analysis/traffic.hpp"

/// The ways of chains and tasks. Threads: one at a time. Realtime: unsafe.
namespace executor::analysis {

/// Those in which all its tasks run.
[[nodiscard]] model::ModeSet modes_of(const model::Chain& chain, const model::System& system);

/// From the last bit of its input frame to the last bit of its output frame.
[[nodiscard]] Steps steps_of(const model::Chain& chain, const Dataflow& flow, const Traffic& traffic);

/// From a task's release to its outputs. A frame releases it when it is read, which can be before its turn.
[[nodiscard]] Steps steps_from_release(std::size_t task, const Dataflow& flow);

/// Where it can lose a sample though every budget is kept, if anywhere.
[[nodiscard]] Error find_loss(const model::Chain& chain, const Dataflow& flow, const Traffic& traffic);

}  // namespace executor::analysis
