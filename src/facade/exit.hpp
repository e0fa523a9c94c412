#pragma once

#include <memory>

#include "src/facade/registry.hpp"

namespace executor::detail {

/// A driver tears itself down at exit, before the static objects that are older than its start. This has the registry's
/// work in flight finish first. Call it after opening a device. Threads: any. Realtime: unsafe.
void shut_down_before_drivers_exit(const std::shared_ptr<Registry>& registry, gpu::GpuBackend backend);

}  // namespace executor::detail
