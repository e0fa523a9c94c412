#pragma once

#include <memory>

#include "gpu/device.hpp"
#include "src/rt/loop.hpp"

namespace executor::gpu::host {

/// Runs a stage on `loop`. Threads: set-up. Realtime: unsafe.
[[nodiscard]] std::unique_ptr<IQueue> load_queue(const StagePlan& plan, std::unique_ptr<rt::Loop> loop);

}  // namespace executor::gpu::host
