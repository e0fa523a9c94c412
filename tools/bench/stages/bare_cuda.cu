#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include <executor/gpu/detail/device_gate.hpp>

#include "stage_kernels.h"
#include "tools/bench/plain_cuda.hpp"
#include "tools/bench/stages/bare_cuda.hpp"

namespace executor::bench {
namespace {

using gpu::detail::device_time_ns;

constexpr std::uint32_t quit = UINT32_MAX;
constexpr std::uint64_t patience_ns = 2'000'000'000;
constexpr std::uint32_t image_size = sizeof(Image) / sizeof(std::uint32_t);

struct Pinned {
    alignas(128) volatile std::uint32_t doorbell;
    alignas(128) volatile std::uint32_t flag;
    alignas(128) Word result;
    alignas(128) Words words;
};

struct OnDevice {
    Word in;
    Word out;
    Image image;
};

__device__ std::uint32_t await_other_than(const volatile std::uint32_t& doorbell, std::uint32_t last) {
    const std::uint64_t give_up = device_time_ns() + patience_ns;
    for (std::uint32_t seen = doorbell; device_time_ns() < give_up; seen = doorbell) {
        if (seen != last) return seen;
    }
    return quit;
}

/// A tight baseline has its one word of payload in the doorbell and in the flag, which saves it two trips over PCIe.
template <bool Tight>
__global__ void gate(Pinned* pinned, Word* in) {
    if (in->value == quit) return;
    const std::uint32_t rung = await_other_than(pinned->doorbell, in->value);
    in->value = Tight || rung == quit ? rung : __ldcv(pinned->words.values);
}

__global__ void increment(const Word* in, Word* out) { increment_body({}, in, out); }

template <bool Tight>
__global__ void raise_flag(Pinned* pinned, const Word* out) {
    if (!Tight) {
        pinned->result.value = out->value;
        __threadfence_system();
    }
    pinned->flag = out->value;
}

__global__ void mailbox(Pinned* pinned) {
    __shared__ std::uint32_t question;
    for (std::uint32_t last = 0;; __syncthreads()) {
        if (threadIdx.x == 0) question = await_other_than(pinned->doorbell, last);
        __syncthreads();
        if ((last = question) == quit) return;
        const std::uint32_t word = __ldcv(pinned->words.values + threadIdx.x);
        if (threadIdx.x == word % blockDim.x) pinned->flag = word + 1;
    }
}

__global__ void add_image(const Image* image, Word* total) {
    add_image_body({blockIdx.x * blockDim.x + threadIdx.x, 0, 0, image_size / 16, 1, 1}, image, &total->value);
}

__global__ void occupy() {
    for (const std::uint64_t end = device_time_ns() + 350'000; device_time_ns() < end;) {
    }
}

/// Reads and writes far more than the GPU's cache holds.
__global__ void occupy_memory(uint4* memory, std::size_t words) {
    std::size_t i = (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) % words;
    for (const std::uint64_t end = device_time_ns() + 350'000; device_time_ns() < end; i = (i + 1'048'576) % words) {
        uint4 word = __ldcv(memory + i);
        ++word.x;
        memory[i] = word;
    }
}

class Baseline : public IBaseline {
public:
    Baseline() {
        int least = 0;
        int greatest = 0;
        check(cudaDeviceGetStreamPriorityRange(&least, &greatest));
        check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, greatest));
        check(cudaMallocHost(&pinned_, sizeof *pinned_));
        pinned_->doorbell = 0;
        pinned_->flag = 0;
        check(cudaMalloc(&device_, sizeof *device_));
        check(cudaMemsetAsync(device_, 0, sizeof *device_, stream_));
    }
    ~Baseline() override {
        pinned_->doorbell = quit;
        cudaStreamSynchronize(stream_);
        if (graph_ != nullptr) cudaGraphExecDestroy(graph_);
        cudaFree(device_);
        cudaFreeHost(pinned_);
        cudaStreamDestroy(stream_);
    }

protected:
    void ring_and_await(std::uint32_t question) {
        std::atomic_thread_fence(std::memory_order_release);
        pinned_->doorbell = question;
        for (std::uint64_t spins = 0; pinned_->flag != question + 1; ++spins) {
            if (spins > patience_ns) throw std::runtime_error{"a baseline's kernel gave no answer"};
        }
    }

    std::uint32_t fetch_result() {
        check(cudaMemcpyAsync(&pinned_->words, &device_->out, sizeof(Word), cudaMemcpyDeviceToHost, stream_));
        check(cudaStreamSynchronize(stream_));
        return pinned_->words.values[0];
    }

    cudaStream_t stream_ = nullptr;
    cudaGraphExec_t graph_ = nullptr;
    Pinned* pinned_ = nullptr;
    OnDevice* device_ = nullptr;
};

template <bool Tight>
struct BareGraph final : Baseline {
    BareGraph() {
        cudaGraph_t graph = nullptr;
        check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal));
        gate<Tight><<<1, 1, 0, stream_>>>(pinned_, &device_->in);
        increment<<<1, 1, 0, stream_>>>(&device_->in, &device_->out);
        raise_flag<Tight><<<1, 1, 0, stream_>>>(pinned_, &device_->out);
        check(cudaStreamEndCapture(stream_, &graph));
        check(cudaGraphInstantiateWithFlags(&graph_, graph, 0));
        check(cudaGraphDestroy(graph));
        follow_up();
        follow_up();
    }
    void prepare(std::uint32_t question) override { pinned_->words.values[0] = question; }
    void run(std::uint32_t question) override { ring_and_await(question); }
    void follow_up() override { check(cudaGraphLaunch(graph_, stream_)); }
};

struct UsualTiny final : Baseline {
    void prepare(std::uint32_t question) override { pinned_->words.values[0] = question; }
    void run(std::uint32_t question) override {
        check(cudaMemcpyAsync(&device_->in, &pinned_->words, sizeof(Word), cudaMemcpyHostToDevice, stream_));
        increment<<<1, 1, 0, stream_>>>(&device_->in, &device_->out);
        if (fetch_result() != question + 1) throw std::runtime_error{"usual CUDA gave a wrong result"};
    }
};

struct BareMailbox final : Baseline {
    BareMailbox() { mailbox<<<1, 128, 0, stream_>>>(pinned_); }
    void prepare(std::uint32_t question) override { std::fill_n(pinned_->words.values, 128, question); }
    void run(std::uint32_t question) override { ring_and_await(question); }
};

struct PageableCopy final : Baseline {
    void prepare(std::uint32_t question) override {
        for (std::size_t i = 0; i < image.size(); i += 1024) image[i] = question;
    }
    void run(std::uint32_t /*question*/) override {
        check(cudaMemcpyAsync(&device_->image, image.data(), sizeof(Image), cudaMemcpyHostToDevice, stream_));
        add_image<<<image_size / 16 / 256, 256, 0, stream_>>>(&device_->image, &device_->out);
        static_cast<void>(fetch_result());
    }
    std::vector<std::uint32_t> image = std::vector<std::uint32_t>(image_size);
};

struct PinnedInPlace final : Baseline {
    PinnedInPlace() { check(cudaMallocHost(&image, sizeof *image)); }
    ~PinnedInPlace() override { cudaFreeHost(image); }
    void prepare(std::uint32_t question) override {
        for (std::size_t i = 0; i < image_size; i += 1024) image->words[i] = question;
    }
    void run(std::uint32_t /*question*/) override {
        add_image<<<image_size / 16 / 256, 256, 0, stream_>>>(image, &device_->out);
        static_cast<void>(fetch_result());
    }
    Image* image = nullptr;
};

}  // namespace

std::unique_ptr<IBaseline> make_pinned_in_place() { return std::make_unique<PinnedInPlace>(); }
std::unique_ptr<IBaseline> make_bare_graph() { return std::make_unique<BareGraph<false>>(); }
std::unique_ptr<IBaseline> make_tight_graph() { return std::make_unique<BareGraph<true>>(); }
std::unique_ptr<IBaseline> make_usual_tiny() { return std::make_unique<UsualTiny>(); }
std::unique_ptr<IBaseline> make_bare_mailbox() { return std::make_unique<BareMailbox>(); }
std::unique_ptr<IBaseline> make_pageable_copy() { return std::make_unique<PageableCopy>(); }

Background make_computing_background() {
    return [](CUstream_st* stream) { occupy<<<2048, 1024, 0, stream>>>(); };
}

Background make_streaming_background() {
    constexpr std::size_t words = (std::size_t{256} << 20U) / sizeof(uint4);
    uint4* raw = nullptr;
    check(cudaMalloc(&raw, words * sizeof(uint4)));
    const std::shared_ptr<uint4> memory{raw, cudaFree};
    return [memory](CUstream_st* stream) { occupy_memory<<<2048, 1024, 0, stream>>>(memory.get(), words); };
}

}  // namespace executor::bench
