#pragma once

#include <memory>
#include <span>

#include "gpu/cuda/driver.hpp"
#include "gpu/cuda/team_call.hpp"

namespace executor::gpu::cuda {

/// A team's kernel, with its own copy of the module's memory. Threads: one at a time. Realtime: calls the driver.
class CudaTeam {
public:
    /// Into the current context, which must be current for every launch too.
    [[nodiscard]] static Result<CudaTeam> load(std::span<const std::byte> image);

    [[nodiscard]] unsigned blocks() const noexcept { return shape_.blocks; }
    Result<void> enqueue(detail::TeamCall call, cudaStream_t stream) const;

private:
    std::shared_ptr<CUmod_st> module_;
    CUfunction kernel_ = nullptr;
    decltype(&::cuLaunchKernel) launch_ = EXECUTOR_FROM_DRIVER(cuLaunchKernel);
    detail::TeamShape shape_{};
};

}  // namespace executor::gpu::cuda
