#pragma once

namespace executor::gpu {

enum class GpuBackend { CUDA, OPENCL, SYCL, HIP, HOST };

}  // namespace executor::gpu
