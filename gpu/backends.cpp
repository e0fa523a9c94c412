#include "gpu/backends.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "src/support/backend_names.hpp"

namespace executor::gpu {
namespace {

constexpr std::array built_in{
#ifdef EXECUTOR_HAS_CUDA
    &cuda_backend,
#endif
#ifdef EXECUTOR_HAS_HIP
    &hip_backend,
#endif
#ifdef EXECUTOR_HAS_OPENCL
    &opencl_backend,
#endif
#ifdef EXECUTOR_HAS_SYCL
    &sycl_backend,
#endif
    &host_backend};

const Backend* find(GpuBackend name) {
    for (const Backend* backend : built_in) {
        if (backend->name == name) return backend;
    }
    return nullptr;
}

bool passes(const DeviceFilter& device, const DeviceFilter& filter) {
    const auto holds = [](const std::string& text, const std::string& part) {
        const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
        return part.empty() || !std::ranges::search(text, part, {}, lower, lower).empty();
    };
    return (filter.type == DeviceType::Any || filter.type == device.type) && holds(device.vendor, filter.vendor) &&
           holds(device.name, filter.name);
}

std::string describe(const DeviceFilter& filter) {
    std::string text = fmt::format("type {}", name_in(device_type_names, filter.type));
    if (!filter.vendor.empty()) text += fmt::format(", vendor '{}'", filter.vendor);
    if (!filter.name.empty()) text += fmt::format(", name '{}'", filter.name);
    return text;
}

}  // namespace

Result<int> count_devices(GpuBackend backend) {
    if (const Backend* found = find(backend)) return found->count();
    const bool is_optional = backend == GpuBackend::HIP || backend == GpuBackend::SYCL;
    return Error{"this program was built without it",
                 is_optional
                     ? "use another backend, or build with EXECUTOR_ENABLE_HIP or EXECUTOR_ENABLE_SYCL"
                     : "use another backend; for CUDA or OpenCL, install its toolkit and configure the build again"};
}

Result<int> find_device(GpuBackend backend, const DeviceFilter& filter, int index) {
    const auto count = count_devices(backend);
    EXECUTOR_TRY(count);
    if (backend == GpuBackend::HOST) return index;
    if (filter.type == DeviceType::Any && filter.vendor.empty() && filter.name.empty()) {
        if (index < *count) return index;
        return Error{fmt::format("there is no device {}", index), fmt::format("choose a device below {}", *count)};
    }
    int matches = 0;
    std::string seen;
    for (int candidate = 0; candidate < *count; ++candidate) {
        const DeviceFilter device = find(backend)->identify(candidate);
        if (passes(device, filter) && matches++ == index) return candidate;
        seen += (seen.empty() ? "" : "; ") + describe(device);
    }
    if (matches == 0) return Error{"no device has " + describe(filter), "there is: " + seen};
    return Error{fmt::format("there is no device {} with {}", index, describe(filter)),
                 fmt::format("devices count among those that match, so choose one below {}", matches)};
}

Result<std::unique_ptr<IDevice>> open_device(GpuBackend backend, const DeviceOptions& options) {
    EXECUTOR_TRY(find_device(backend, {}, options.index));
    return find(backend)->open(options);
}

GpuBackend stream_type_of(GpuBackend backend) noexcept {
#ifdef __HIP_PLATFORM_NVIDIA__
    if (backend == GpuBackend::HIP) return GpuBackend::CUDA;
#endif
    return backend;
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
