#include <cuda_runtime.h>

#include <atomic>
#include <stdexcept>

#include <executor/gpu/detail/device_gate.hpp>

#include "risk_kernels.h"
#include "tools/bench/plain_cuda.hpp"
#include "tools/bench/risk_cuda.hpp"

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

constexpr std::uint32_t scene_words = sizeof(Scene) / sizeof(std::uint32_t);
constexpr std::uint32_t stop_gates = UINT32_MAX;
constexpr std::uint64_t gate_patience_ns = 2'000'000'000;

struct Mailbox {
    alignas(128) volatile std::uint32_t doorbell;
    alignas(128) Scene scene;
    alignas(128) Risk risk;
    volatile std::uint32_t flag;
};

struct Armed : Data {
    std::uint32_t rung;
};

__global__ void await_scene(Mailbox* mailbox, Armed* device) {
    if (threadIdx.x == 0) {
        const std::uint32_t last = device->rung;
        const std::uint64_t give_up = gpu::detail::device_time_ns() + gate_patience_ns;
        std::uint32_t rung = mailbox->doorbell;
        while (rung == last && rung != stop_gates && gpu::detail::device_time_ns() < give_up) rung = mailbox->doorbell;
        device->rung = rung;
    }
    __syncthreads();
    reinterpret_cast<std::uint32_t*>(&device->scene)[threadIdx.x] =
        __ldcv(reinterpret_cast<const std::uint32_t*>(&mailbox->scene) + threadIdx.x);
}

__global__ void summarise_and_tell(Mailbox* mailbox, Armed* device, std::uint32_t futures) {
    summarise_body({0, 0, 0, 1, 1, 1}, &device->scene, device->hits, &mailbox->risk, futures);
    __threadfence_system();
    mailbox->flag = device->rung;
}

}  // namespace

struct ArmedCuda::Memory {
    ~Memory() {
        if (mailbox != nullptr) mailbox->doorbell = stop_gates;
        if (stream != nullptr) cudaStreamSynchronize(stream);
        if (graph != nullptr) cudaGraphExecDestroy(graph);
        cudaFree(device);
        cudaFreeHost(mailbox);
        if (stream != nullptr) cudaStreamDestroy(stream);
    }
    cudaStream_t stream = nullptr;
    cudaGraphExec_t graph = nullptr;
    Mailbox* mailbox = nullptr;
    Armed* device = nullptr;
    std::uint32_t rung = 0;
};

ArmedCuda::ArmedCuda(std::uint32_t futures) : memory_{std::make_unique<Memory>()} {
    auto& [stream, executable, mailbox, device, rung] = *memory_;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMallocHost(&mailbox, sizeof(Mailbox)));
    mailbox->doorbell = 0;
    mailbox->flag = 0;
    check(cudaMalloc(&device, sizeof(Armed)));
    check(cudaMemsetAsync(device, 0, sizeof(Armed), stream));
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    await_scene<<<1, scene_words, 0, stream>>>(mailbox, device);
    count_hits<<<dim3{(futures + 255) / 256, 16}, 256, 0, stream>>>(&device->scene, device->hits, futures);
    summarise_and_tell<<<1, 1, 0, stream>>>(mailbox, device, futures);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    check(cudaGraphDestroy(graph));
    arm();
    arm();
}

ArmedCuda::~ArmedCuda() = default;

Risk ArmedCuda::run(const Scene& scene) {
    Mailbox& mailbox = *memory_->mailbox;
    const std::uint32_t rung = ++memory_->rung;
    mailbox.scene = scene;
    std::atomic_thread_fence(std::memory_order_release);
    mailbox.doorbell = rung;
    for (std::uint64_t spins = 0; mailbox.flag != rung; ++spins) {
        if (spins > gate_patience_ns) throw std::runtime_error{"the armed baseline gave no answer"};
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    return mailbox.risk;
}

void ArmedCuda::arm() { check(cudaGraphLaunch(memory_->graph, memory_->stream)); }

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
