#include "tools/bench/plain_cuda.hpp"

namespace executor::bench {
namespace {

__global__ void tiny(int* counter) { ++*counter; }

__global__ void scramble(unsigned* words, unsigned count, unsigned rounds) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    unsigned word = words[i];
    for (unsigned round = 0; round < rounds; ++round) word = (word ^ (word >> 7U)) * 5U + 1U;
    words[i] = word;
}

}  // namespace

void launch_scramble(cudaStream_t stream, unsigned* words, unsigned count, unsigned rounds) {
    scramble<<<(count + 255) / 256, 256, 0, stream>>>(words, count, rounds);
}

void launch_tiny(cudaStream_t stream, int* counter) { tiny<<<1, 1, 0, stream>>>(counter); }

}  // namespace executor::bench
