#include "tools/bench/plain_cuda.hpp"

namespace executor::bench {
namespace {

__global__ void tiny(int* counter) { ++*counter; }

}  // namespace

void launch_tiny(cudaStream_t stream, int* counter) { tiny<<<1, 1, 0, stream>>>(counter); }

}  // namespace executor::bench
