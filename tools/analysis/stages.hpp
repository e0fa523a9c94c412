#pragma once

#include "tools/analysis/steps.hpp"

/// A GPU stage's way through its threads and its device. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// Sets the releases of the stage's activities. Returns whether its way has changed.
bool propagate_through_stage(Dataflow& flow, std::size_t task);

/// Sets each stage's `device_response`. Returns whether any has grown.
bool analyse_devices(Dataflow& flow);

/// From its release to its outputs.
[[nodiscard]] Steps steps_of_stage(const Dataflow& flow, std::size_t task);

/// The thread that waits in place for this stage, if that keeps the GPU's thread from arming it again.
[[nodiscard]] const Thread* starver_of(const Dataflow& flow, std::size_t task);
/// The share of its device's time.
[[nodiscard]] double device_share(const Dataflow& flow, std::size_t task);

}  // namespace executor::analysis
