#pragma once

namespace executor::gpu {

enum class GpuBackend { CUDA, OPENCL, SYCL, HIP, HOST };

/// An accelerator is an FPGA, a DSP or the like.
enum class DeviceType { Any, Gpu, Accelerator, Cpu };

namespace detail {
enum class Dispatch : unsigned char { launch, armed, resident };
}  // namespace detail

}  // namespace executor::gpu
