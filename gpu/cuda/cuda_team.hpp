#pragma once

#include <memory>
#include <span>

#include "gpu/cuda/driver.hpp"
#include "gpu/cuda/team_call.hpp"

namespace executor::gpu::cuda {

/// A team's kernel, with its own copy of the module's memory. Threads: one at a time. Realtime: calls the driver.
class CudaTeam {
public:
    /// Into the current context. It has no blocks if this device cannot run it.
    [[nodiscard]] static Result<CudaTeam> load(std::span<const std::byte> image);

    [[nodiscard]] unsigned blocks() const noexcept { return shape_.blocks; }
    Result<void> enqueue(detail::TeamCall call, cudaStream_t stream) const;

private:
    std::shared_ptr<CUmod_st> module_;
    CUcontext context_ = nullptr;
    CUfunction kernel_ = nullptr;
    decltype(&::cuCtxPushCurrent) enter_ = EXECUTOR_FROM_DRIVER(cuCtxPushCurrent);
    decltype(&::cuCtxPopCurrent) leave_ = EXECUTOR_FROM_DRIVER(cuCtxPopCurrent);
    decltype(&::cuLaunchKernel) launch_ = EXECUTOR_FROM_DRIVER(cuLaunchKernel);
    detail::TeamShape shape_{};
};

}  // namespace executor::gpu::cuda
