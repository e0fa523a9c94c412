// What the fragments of docs/api.md take for granted.
#include <cstdio>
#include <stdexcept>

#include <executor/executor.hpp>

using namespace executor;
using cudaStream_t = struct CUstream_st*;

void control_step();
void set_gain(double gain);
void launch_my_kernel(cudaStream_t stream, void* data);

void fragments(Executor& executor, double gain, void* data, const char* source, float* x, float* y, unsigned blocks) {
#include "cuda.inc"
#include "opencl.inc"
#include "realtime.inc"
}
