#include "tests/api/cuda_kernels.hpp"

#include "tests/api/churn.hpp"

namespace executor::test {
namespace {

__global__ void churn_words(Churn churn) {
    const std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < churn.count) churn.to[i] = churn.of(churn.from[i]);
}

__global__ void await_flag(const volatile std::uint32_t* flag) {
    for (const long long began = clock64(); *flag == 0 && clock64() - began < 10'000'000'000;) __nanosleep(1000);
}

}  // namespace

void launch_on_cuda(void* stream, const Churn& churn) {
    churn_words<<<(churn.count + 63) / 64, 64, 0, static_cast<cudaStream_t>(stream)>>>(churn);
}

std::future<void> churn_on_cuda(IGpuExecutor& gpu, std::uint32_t* data, std::uint32_t count, std::uint32_t rounds,
                                const gpu::GpuTaskConfig& config, CudaForm form) {
    const unsigned block = form == CudaForm::oversized_block ? 4096 : 64;
    const auto launch = [=](cudaStream_t stream) {
        churn_words<<<(count + 63) / 64, block, 0, stream>>>({data, data, count, rounds});
    };
    if (form == CudaForm::default_stream) return gpu.submit_kernel([=] { launch(nullptr); }, config);
    if (form != CudaForm::void_pointer) return gpu.submit_kernel(launch, config);
    return gpu.submit_kernel([=](void* stream) { launch(static_cast<cudaStream_t>(stream)); }, config);
}

int cuda_priority_of(IGpuExecutor& gpu, const gpu::GpuTaskConfig& config) {
    int priority = 0;
    gpu.submit_kernel([&](cudaStream_t stream) { cudaStreamGetPriority(stream, &priority); }, config).get();
    return priority;
}

std::future<void> await_flag_on_cuda(IGpuExecutor& gpu, const volatile std::uint32_t* flag) {
    return gpu.submit_kernel([=](cudaStream_t stream) { await_flag<<<1, 1, 0, stream>>>(flag); });
}

}  // namespace executor::test
