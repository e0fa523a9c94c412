#pragma once

#include <memory>

#include <executor/gpu/backend.hpp>

#include "gpu/device.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor::gpu {

/// The error says why this machine or this build has no such device.
[[nodiscard]] Result<std::unique_ptr<IDevice>> open_device(GpuBackend backend, const DeviceOptions& options);

[[nodiscard]] Result<std::unique_ptr<IDevice>> open_host_device(const DeviceOptions& options);
[[nodiscard]] Result<std::unique_ptr<IDevice>> open_cuda_device(const DeviceOptions& options);
[[nodiscard]] Result<std::unique_ptr<IDevice>> open_opencl_device(const DeviceOptions& options);

}  // namespace executor::gpu
