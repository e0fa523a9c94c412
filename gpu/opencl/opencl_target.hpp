#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "gpu/device.hpp"
#include "gpu/opencl/opencl_memory.hpp"

/// The parts of an OpenCL device. Threads: any. Realtime: unsafe.
namespace executor::gpu::opencl {

/// Not owning.
struct Target {
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    const Buffers* buffers = nullptr;
    std::uint64_t pool_address = 0;
    std::size_t alignment = 0;
};

/// The error is the compiler's log.
[[nodiscard]] Result<Program> compile(const Target& target, const std::string& source, const std::string& options);

/// Builds the portable kernels in `source` for a stage.
[[nodiscard]] Result<std::unique_ptr<IQueue>> load_queue(const Target& target, std::string_view source,
                                                         const StagePlan& plan);
[[nodiscard]] Result<std::unique_ptr<IStream>> create_stream(const Target& target);
[[nodiscard]] Result<std::shared_ptr<detail::IProgram>> build_program(const Target& target, const std::string& source,
                                                                      const std::string& options);

}  // namespace executor::gpu::opencl
