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

}  // namespace

void enqueue_increment(CUstream_st* stream, const Number* const* in, Number* const* out, Faults faults) {
    increment<<<1, 1, 0, stream>>>(in, out, faults);
}

void enqueue_unloaded_kernel(CUstream_st* stream) { nothing<<<1, 1, 0, stream>>>(); }

}  // namespace executor::test
