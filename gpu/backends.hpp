#pragma once

#include <memory>

#include <executor/gpu/types.hpp>

#include "gpu/device.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor::gpu {

/// At least one. The error says why this machine or this build has none.
[[nodiscard]] Result<int> count_devices(GpuBackend backend);
/// The host stands in for a device of any index.
Result<void> check_device(GpuBackend backend, int index);
[[nodiscard]] Result<std::unique_ptr<IDevice>> open_device(GpuBackend backend, const DeviceOptions& options);

/// A backend's entry points. `open` gets an index below `count`.
struct Backend {
    GpuBackend name;
    Result<int> (*count)();
    Result<std::unique_ptr<IDevice>> (*open)(const DeviceOptions&);
};

extern const Backend host_backend;
extern const Backend cuda_backend;
extern const Backend opencl_backend;

}  // namespace executor::gpu
