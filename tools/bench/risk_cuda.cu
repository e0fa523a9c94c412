#include <cuda_runtime.h>

#include <stdexcept>

#include "risk_kernels.h"
#include "tools/bench/plain_cuda.hpp"
#include "tools/bench/usual_cuda.hpp"

namespace executor::bench {
namespace {

__global__ void count_hits(const Scene* scene, std::uint32_t* hits, std::uint32_t futures) {
    const std::uint32_t future = blockIdx.x * blockDim.x + threadIdx.x;
    if (future < futures) count_hits_body({future, blockIdx.y, 0, futures, 16, 1}, scene, hits);
}

__global__ void summarise(const Scene* scene, std::uint32_t* hits, Risk* risk, std::uint32_t futures) {
    summarise_body({0, 0, 0, 1, 1, 1}, scene, hits, risk, futures);
}

struct Data {
    Scene scene;
    Risk risk;
    std::uint32_t hits[16];
};

}  // namespace

struct UsualCuda::Memory {
    ~Memory() {
        cudaFree(device);
        cudaFreeHost(pinned);
        if (stream != nullptr) cudaStreamDestroy(stream);
    }
    cudaStream_t stream = nullptr;
    Data* pinned = nullptr;
    Data* device = nullptr;
};

UsualCuda::UsualCuda(std::uint32_t futures) : futures_{futures}, memory_{std::make_unique<Memory>()} {
    check(cudaStreamCreateWithFlags(&memory_->stream, cudaStreamNonBlocking));
    check(cudaMallocHost(&memory_->pinned, sizeof(Data)));
    check(cudaMalloc(&memory_->device, sizeof(Data)));
    check(cudaMemsetAsync(memory_->device, 0, sizeof(Data), memory_->stream));
    for (int warm_up = 0; warm_up < 10; ++warm_up) static_cast<void>(run({}));
}

UsualCuda::~UsualCuda() = default;

Risk UsualCuda::run(const Scene& scene) {
    const auto& [stream, pinned, device] = *memory_;
    pinned->scene = scene;
    check(cudaMemcpyAsync(&device->scene, &pinned->scene, sizeof(Scene), cudaMemcpyHostToDevice, stream));
    count_hits<<<dim3{(futures_ + 255) / 256, 16}, 256, 0, stream>>>(&device->scene, device->hits, futures_);
    summarise<<<1, 1, 0, stream>>>(&device->scene, device->hits, &device->risk, futures_);
    check(cudaMemcpyAsync(&pinned->risk, &device->risk, sizeof(Risk), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return pinned->risk;
}

std::string UsualCuda::driver() {
    int version = 0;
    check(cudaDriverGetVersion(&version));
    return "driver for CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

}  // namespace executor::bench
