#pragma once

#include <memory>

#include <executor/gpu/types.hpp>

#include "gpu/device.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor::gpu {

/// At least one. The error says why this machine or this build has none.
[[nodiscard]] Result<int> count_devices(GpuBackend backend);
/// The backend's index of the `index`th device that matches. The host stands in for any device.
[[nodiscard]] Result<int> find_device(GpuBackend backend, const DeviceFilter& filter, int index);
[[nodiscard]] Result<std::unique_ptr<IDevice>> open_device(GpuBackend backend, const DeviceOptions& options);

/// Whose type a backend's streams have: on NVIDIA's platform, HIP's are CUDA's.
[[nodiscard]] GpuBackend stream_type_of(GpuBackend backend) noexcept;

[[nodiscard]] inline bool can_take(GpuBackend backend, const detail::Work& work) noexcept {
    return !work.backend || *work.backend == backend || *work.backend == stream_type_of(backend);
}

/// A backend's entry points. The last two get an index below `count`.
struct Backend {
    GpuBackend name;
    Result<int> (*count)();
    Result<std::unique_ptr<IDevice>> (*open)(const DeviceOptions&);
    DeviceFilter (*identify)(int index);  ///< without opening it
};

extern const Backend host_backend;
extern const Backend cuda_backend;
extern const Backend opencl_backend;
extern const Backend hip_backend;
extern const Backend sycl_backend;

}  // namespace executor::gpu
