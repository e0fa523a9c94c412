#pragma once

#include <string>
#include <string_view>

#include <executor/gpu/detail/plan.hpp>

namespace executor::gpu::opencl {

/// The OpenCL C of a stage: the portable `kernels`, and an entry for each that a step launches. An entry takes
/// whether to do anything, and then a buffer and a value for each of the step's arguments. A pointer is an offset.
/// Threads: any. Realtime: unsafe.
[[nodiscard]] std::string stage_source(std::string_view kernels, const detail::Steps& steps);
/// The name of that step's entry.
[[nodiscard]] std::string entry_of(const detail::Steps& steps, std::size_t index);

[[nodiscard]] constexpr unsigned memory_argument(std::size_t index) noexcept {
    return 1 + 2 * static_cast<unsigned>(index);
}
[[nodiscard]] constexpr unsigned value_argument(std::size_t index) noexcept { return memory_argument(index) + 1; }

}  // namespace executor::gpu::opencl
