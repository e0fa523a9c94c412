#include <executor/executor.hpp>

namespace {

__global__ void saxpy(float a, const float* x, float* y, unsigned count) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] += a * x[i];
}

}  // namespace

std::future<void> submit_cuda_saxpy(executor::IGpuExecutor& gpu, float a, const float* x, float* y, unsigned count) {
    return gpu.submit_kernel(
        [=](cudaStream_t stream) { saxpy<<<(count + 255) / 256, 256, 0, stream>>>(a, x, y, count); });
}
