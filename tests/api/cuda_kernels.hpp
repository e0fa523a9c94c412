#pragma once

#include <cstdint>
#include <future>

#include <executor/executor.hpp>

namespace executor::test {

enum class CudaForm { typed_stream, void_pointer, default_stream, oversized_block };

/// As GpuTest::churn.
std::future<void> churn_on_cuda(IGpuExecutor& gpu, std::uint32_t* data, std::uint32_t count, std::uint32_t rounds,
                                const gpu::GpuTaskConfig& config, CudaForm form = CudaForm::typed_stream);

/// Of the stream that a job gets.
int cuda_priority_of(IGpuExecutor& gpu, const gpu::GpuTaskConfig& config);

/// A kernel that waits for a flag in unified or pinned memory, for at most ten seconds.
std::future<void> await_flag_on_cuda(IGpuExecutor& gpu, const volatile std::uint32_t* flag);

}  // namespace executor::test
