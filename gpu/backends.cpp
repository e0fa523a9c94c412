#include "gpu/backends.hpp"

#include <fmt/core.h>

#include <array>

namespace executor::gpu {
namespace {

constexpr std::array built_in{
#ifdef EXECUTOR_HAS_CUDA
    &cuda_backend,
#endif
#ifdef EXECUTOR_HAS_OPENCL
    &opencl_backend,
#endif
    &host_backend};

const Backend* find(GpuBackend name) {
    for (const Backend* backend : built_in) {
        if (backend->name == name) return backend;
    }
    return nullptr;
}

}  // namespace

Result<int> count_devices(GpuBackend backend) {
    if (const Backend* found = find(backend)) return found->count();
    return Error{"this program was built without it",
                 "use another backend; for CUDA or OpenCL, install its toolkit and configure the build again"};
}

Result<void> check_device(GpuBackend backend, int index) {
    const auto count = count_devices(backend);
    EXECUTOR_TRY(count);
    if (index < *count || backend == GpuBackend::HOST) return {};
    return Error{fmt::format("there is no device {}", index), fmt::format("choose a device below {}", *count)};
}

Result<std::unique_ptr<IDevice>> open_device(GpuBackend backend, const DeviceOptions& options) {
    EXECUTOR_TRY(check_device(backend, options.index));
    return find(backend)->open(options);
}

std::vector<GpuDeviceInfo> enumerate_all_devices() {
    std::vector<GpuDeviceInfo> devices;
    for (const Backend* backend : built_in) {
        const auto count = backend->count();
        for (int index = 0; count && index < *count; ++index) {
            if (const auto device = backend->open({.index = index})) devices.push_back((*device)->info());
        }
    }
    return devices;
}

}  // namespace executor::gpu
