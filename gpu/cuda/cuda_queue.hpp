#pragma once

#include "gpu/device.hpp"

namespace executor::gpu::cuda {

/// In the plan's partition of `device`, which the caller has entered. Its teams take of `free_sms`.
/// Threads: set-up. Realtime: unsafe.
[[nodiscard]] Result<std::unique_ptr<IQueue>> load_queue(const IDevice& device, const StagePlan& plan,
                                                         detail::MemoryPool& pool, unsigned& free_sms);

}  // namespace executor::gpu::cuda
