#include "tests/gpu/native_work.hpp"

namespace executor::test {
namespace {

__global__ void increment(const Number* const* in, Number* const* out) {
    Number* target = (*in)->value == 666 ? reinterpret_cast<Number*>(256) : *out;
    target->value = (*in)->value + 1;
}

}  // namespace

void enqueue_increment(CUstream_st* stream, const Number* const* in, Number* const* out) {
    increment<<<1, 1, 0, stream>>>(in, out);
}

}  // namespace executor::test
