#pragma once

#include <memory>

#include "gpu/device.hpp"

namespace executor::gpu::cuda {

/// `mailbox` is the plan's mailbox as the device sees it. Threads: set-up. Realtime: unsafe.
[[nodiscard]] Result<std::unique_ptr<IQueue>> load_queue(int device, const StagePlan& plan, Mailbox* mailbox,
                                                         detail::MemoryPool& pool);

}  // namespace executor::gpu::cuda
