#include "gpu/backends.hpp"

namespace executor::gpu {

Result<std::unique_ptr<IDevice>> open_device(GpuBackend backend, const DeviceOptions& options) {
    if (backend == GpuBackend::HOST) return open_host_device(options);
#ifdef EXECUTOR_HAS_CUDA
    if (backend == GpuBackend::CUDA) return open_cuda_device(options);
#endif
#ifdef EXECUTOR_HAS_OPENCL
    if (backend == GpuBackend::OPENCL) return open_opencl_device(options);
#endif
    return Error{"this program was built without it", "install the backend's toolkit, and configure the build again"};
}

}  // namespace executor::gpu
