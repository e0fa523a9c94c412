#include "gpu/hip/newer_cuda.hpp"
// It must come first.
#include <hip/hip_runtime.h>

#include "tests/api/churn.hpp"

namespace executor::test {
namespace {

__global__ void churn_words(Churn churn) {
    const std::uint32_t i = blockIdx.x * 64 + threadIdx.x;
    if (i < churn.count) churn.to[i] = churn.of(churn.from[i]);
}

}  // namespace

void launch_on_hip(void* stream, const Churn& churn) {
    hipLaunchKernelGGL(churn_words, dim3((churn.count + 63) / 64), dim3(64), 0, static_cast<hipStream_t>(stream),
                       churn);
}

std::future<void> churn_on_hip(IGpuExecutor& gpu, const Churn& churn, const gpu::GpuTaskConfig& config) {
    return gpu.submit_kernel([churn](hipStream_t stream) { launch_on_hip(stream, churn); }, config);
}

}  // namespace executor::test
