#pragma once

#include "gpu/device.hpp"

namespace executor::gpu {

/// Chooses each port's way, and fills in the plan's gate but for its mailbox and pass. Needs the plan's steps.
/// Threads: set-up. Realtime: unsafe.
Result<void> lay_out_gate(StagePlan& plan, const DeviceTraits& traits, detail::MemoryPool& pool);

}  // namespace executor::gpu
