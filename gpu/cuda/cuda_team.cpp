#include "gpu/cuda/cuda_team.hpp"

#include "gpu/cuda/cuda_api.hpp"
#include "src/core/memory.hpp"

namespace executor::gpu::cuda {

Result<CudaTeam> CudaTeam::load(std::span<const std::byte> image) {
    const auto loaded = [](CUresult code) {
        return checked(code, "load the network's kernel", "add this GPU to EXECUTOR_CUDA_ARCHITECTURES");
    };
    CudaTeam team;
    CUmodule module = nullptr;
    EXECUTOR_TRY(loaded(EXECUTOR_FROM_DRIVER(cuModuleLoadData)(&module, image.data())));
    team.module_.reset(module, EXECUTOR_FROM_DRIVER(cuModuleUnload));
    CUdeviceptr shape = 0;
    EXECUTOR_TRY(loaded(EXECUTOR_FROM_DRIVER(cuModuleGetGlobal)(&shape, nullptr, module, "executor_shape")));
    EXECUTOR_TRY(checked(cudaMemcpy(&team.shape_, pointer_to(shape), sizeof team.shape_, cudaMemcpyDeviceToHost),
                         "read the kernel's shape"));
    if (team.blocks() == 0) return team;
    EXECUTOR_TRY(loaded(EXECUTOR_FROM_DRIVER(cuModuleGetFunction)(&team.kernel_, module, "executor_team")));
    EXECUTOR_TRY(loaded(EXECUTOR_FROM_DRIVER(cuCtxGetCurrent)(&team.context_)));
    // The driver may have compiled it from the PTX for a GPU with more shared memory.
    if (EXECUTOR_FROM_DRIVER(cuFuncSetAttribute)(team.kernel_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                 static_cast<int>(team.shape_.shared_bytes)) != CUDA_SUCCESS)
        team.shape_.blocks = 0;
    return team;
}

Result<void> CudaTeam::enqueue(detail::TeamCall call, cudaStream_t stream) const {
    void* arguments = &call;
    // Unlike the runtime, the driver gives a new thread no context.
    EXECUTOR_TRY(checked(enter_(context_), "enter the kernel's context", ""));
    const CUresult code =
        launch_(kernel_, shape_.blocks, 1, 1, shape_.threads, 1, 1, shape_.shared_bytes, stream, &arguments, nullptr);
    CUcontext left = nullptr;
    leave_(&left);
    return checked(code, "launch the network's kernel", "");
}

}  // namespace executor::gpu::cuda
