#pragma once

#include <memory>

#include "gpu/device_stream.hpp"

namespace executor::gpu::cuda {

/// On the current device. Threads: any. Realtime: unsafe.
[[nodiscard]] Result<std::unique_ptr<IStream>> create_stream(int device);

}  // namespace executor::gpu::cuda
