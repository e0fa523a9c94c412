namespace {

__global__ void saxpy(float a, const float* x, float* y, unsigned count) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] += a * x[i];
}

}  // namespace

void launch_saxpy(cudaStream_t stream, float a, const float* x, float* y, unsigned count) {
    saxpy<<<(count + 255) / 256, 256, 0, stream>>>(a, x, y, count);
}
