#pragma once

#include <memory>
#include <string_view>

#include "gpu/device.hpp"
#include "gpu/opencl/opencl_api.hpp"

namespace executor::gpu::opencl {

/// Not owning. The pool is one buffer, and a device address is an offset into it.
struct Target {
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_mem pool = nullptr;
};

/// Builds the portable kernels in `source` for a stage. Threads: set-up. Realtime: unsafe.
[[nodiscard]] Result<std::unique_ptr<IQueue>> load_queue(const Target& target, std::string_view source,
                                                         const StagePlan& plan, detail::MemoryPool& pool);

}  // namespace executor::gpu::opencl
