#pragma once

#include <executor/gpu/detail/device_gate.hpp>

/// The first and the last kernel of every pass. Each takes a Gate, and runs as one block. Threads: any.
namespace executor::gpu::cuda {

/// Of detail::gate_threads.
[[nodiscard]] const void* gate_entry() noexcept;
/// The same, but it also takes the handle of a graph's condition, and sets it for a sample. Null before CUDA 12.4.
[[nodiscard]] const void* conditional_gate_entry() noexcept;
/// Of a thread for each word of the answer, and at least one.
[[nodiscard]] const void* completion_entry() noexcept;

}  // namespace executor::gpu::cuda
