#include "native_work.hpp"

namespace executor::test {
namespace {

__global__ void increment(const Number* const* in, Number* const* out, Faults faults) {
    const std::uint32_t value = (*in)->value;
    for (const long long began = clock64(); value == faults.endless && clock64() - began < 20'000'000'000;)
        __nanosleep(1000);
    Number* target = value == faults.illegal_address ? reinterpret_cast<Number*>(256) : *out;
    target->value = value + 1;
}

__global__ void nothing() {}

__global__ void count(std::uint32_t* runs) { ++*runs; }

__global__ void stay_busy(bool* marks) {
    unsigned sm = 0;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    if (marks != nullptr) marks[sm] = true;
    for (const long long began = clock64(); clock64() - began < 200'000;) {
    }
}

}  // namespace

void enqueue_increment(CUstream_st* stream, const Number* const* in, Number* const* out, Faults faults) {
    increment<<<1, 1, 0, stream>>>(in, out, faults);
}

void enqueue_unloaded_kernel(CUstream_st* stream) { nothing<<<1, 1, 0, stream>>>(); }

void enqueue_count(CUstream_st* stream, std::uint32_t* runs) { count<<<1, 1, 0, stream>>>(runs); }
void enqueue_busy_block(CUstream_st* stream) { stay_busy<<<1, 256, 0, stream>>>(nullptr); }
void enqueue_marking_of_sms(CUstream_st* stream, bool* marks) { stay_busy<<<2048, 1024, 0, stream>>>(marks); }

bool free_and_synchronize() {
    void* memory = nullptr;
    return cudaMalloc(&memory, 64 << 20) == cudaSuccess && cudaFree(memory) == cudaSuccess &&
           cudaDeviceSynchronize() == cudaSuccess;
}

}  // namespace executor::test
