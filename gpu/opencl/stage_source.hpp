#pragma once

#include <string>
#include <string_view>

#include <executor/gpu/detail/plan.hpp>

namespace executor::gpu::opencl {

/// The OpenCL C of a stage: the portable `kernels`, and an entry "executor_step_N" for each step. An entry takes the
/// pool, whether to do anything, and the step's arguments, with pointers as offsets into the pool.
/// Threads: any. Realtime: unsafe.
[[nodiscard]] std::string stage_source(std::string_view kernels, const detail::Steps& steps);

}  // namespace executor::gpu::opencl
