#pragma once

#include <array>

#include <executor/gpu/backend.hpp>

#include "src/support/enum_name.hpp"

/// The names of backends and dispatch modes in YAML, on the command line and in reports. Threads: any. Realtime: safe.
namespace executor::gpu {

inline constexpr auto backend_names = std::to_array<EnumName<GpuBackend>>({{GpuBackend::CUDA, "cuda"},
                                                                           {GpuBackend::OPENCL, "opencl"},
                                                                           {GpuBackend::HOST, "host"},
                                                                           {GpuBackend::HIP, "hip"},
                                                                           {GpuBackend::SYCL, "sycl"}});

/// Those that run stages, best first.
inline constexpr std::array stage_backends{GpuBackend::CUDA, GpuBackend::OPENCL, GpuBackend::HOST};

inline constexpr auto device_type_names = std::to_array<EnumName<DeviceType>>({{DeviceType::Any, "any"},
                                                                               {DeviceType::Gpu, "gpu"},
                                                                               {DeviceType::Accelerator, "accelerator"},
                                                                               {DeviceType::Cpu, "cpu"}});

inline constexpr auto dispatch_names =
    std::to_array<EnumName<detail::Dispatch>>({{detail::Dispatch::launch, "launch"},
                                               {detail::Dispatch::armed, "armed"},
                                               {detail::Dispatch::resident, "resident"}});

[[nodiscard]] constexpr std::string_view name_of(GpuBackend backend) noexcept {
    return name_in(backend_names, backend);
}

[[nodiscard]] constexpr std::string_view name_of(detail::Dispatch dispatch) noexcept {
    return name_in(dispatch_names, dispatch);
}

[[nodiscard]] constexpr std::optional<GpuBackend> backend_named(std::string_view name) noexcept {
    return value_in(backend_names, name);
}

}  // namespace executor::gpu
