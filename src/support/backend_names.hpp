#pragma once

#include <array>
#include <optional>
#include <string_view>

#include <executor/gpu/backend.hpp>

/// The names of backends and dispatch modes in YAML, on the command line and in reports. Threads: any. Realtime: safe.
namespace executor::gpu {

struct BackendName {
    GpuBackend backend;
    std::string_view name;
};

inline constexpr std::array backend_names{
    BackendName{GpuBackend::CUDA, "cuda"}, BackendName{GpuBackend::OPENCL, "opencl"},
    BackendName{GpuBackend::HOST, "host"}, BackendName{GpuBackend::HIP, "hip"}, BackendName{GpuBackend::SYCL, "sycl"}};

/// Those that run stages, best first.
inline constexpr std::array stage_backends{GpuBackend::CUDA, GpuBackend::OPENCL, GpuBackend::HOST};

[[nodiscard]] constexpr std::string_view name_of(GpuBackend backend) noexcept {
    for (const BackendName& entry : backend_names) {
        if (entry.backend == backend) return entry.name;
    }
    return "unknown";
}

[[nodiscard]] constexpr std::optional<GpuBackend> backend_named(std::string_view name) noexcept {
    for (const BackendName& entry : backend_names) {
        if (entry.name == name) return entry.backend;
    }
    return std::nullopt;
}

/// In the order of DeviceType.
inline constexpr std::array<std::string_view, 4> device_type_names{"any", "gpu", "accelerator", "cpu"};

/// In the order of detail::Dispatch.
inline constexpr std::array<std::string_view, 3> dispatch_names{"launch", "armed", "resident"};

[[nodiscard]] constexpr std::string_view name_of(detail::Dispatch dispatch) noexcept {
    return dispatch_names[static_cast<std::size_t>(dispatch)];
}

}  // namespace executor::gpu
