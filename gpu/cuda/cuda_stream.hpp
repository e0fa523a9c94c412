#pragma once

#include <memory>

#include "gpu/cuda/cuda_api.hpp"
#include "gpu/device_stream.hpp"

namespace executor::gpu::cuda {

/// A non-blocking CUDA stream on the current device. The most urgent level is kept for critical stages.
/// Threads: any. Realtime: unsafe.
[[nodiscard]] Result<Stream> create_native_stream(int priority, bool for_stage);

/// On the current device. Threads: any. Realtime: unsafe.
[[nodiscard]] Result<std::unique_ptr<IStream>> create_stream(int device);

}  // namespace executor::gpu::cuda
