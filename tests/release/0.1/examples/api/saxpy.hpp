#pragma once

#include <future>

#include <executor/executor.hpp>

#ifdef EXECUTOR_HAS_CUDA
#include <cuda_runtime_api.h>

void launch_saxpy(cudaStream_t stream, float a, const float* x, float* y, unsigned count);
#endif

inline constexpr const char* saxpy_source = R"(
    __kernel void saxpy(float a, __global const float* x, __global float* y, uint count) {
        if (get_global_id(0) < count) y[get_global_id(0)] += a * x[get_global_id(0)];
    })";

/// y += a * x, in the form that this executor's device takes.
inline std::future<void> submit_saxpy(executor::IGpuExecutor& gpu, float a, const float* x, float* y, unsigned count) {
    using executor::gpu::GpuBackend;
    const GpuBackend backend = gpu.get_status().backend;
#ifdef EXECUTOR_HAS_CUDA
    if (backend == GpuBackend::CUDA) {
        return gpu.submit_kernel([=](cudaStream_t stream) { launch_saxpy(stream, a, x, y, count); });
    }
#endif
    if (backend == GpuBackend::OPENCL) {
        const executor::gpu::OpenClProgram program{gpu, saxpy_source};
        return gpu.submit_kernel(program.kernel("saxpy", a, x, y, count),
                                 {.grid_size = {(count + 63) / 64, 1, 1}, .block_size = {64, 1, 1}});
    }
    return gpu.submit_kernel([=] {
        for (unsigned i = 0; i < count; ++i) y[i] += a * x[i];
    });
}
