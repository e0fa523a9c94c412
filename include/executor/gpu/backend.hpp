#pragma once

namespace executor::gpu {

enum class GpuBackend { CUDA, OPENCL, SYCL, HIP, HOST };

namespace detail {
enum class Dispatch : unsigned char { launch, armed, resident };
}  // namespace detail

}  // namespace executor::gpu
