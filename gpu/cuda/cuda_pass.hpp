#pragma once

#include <map>

#include <executor/gpu/detail/device_gate.hpp>

#include "gpu/cuda/cuda_api.hpp"
#include "gpu/cuda/cuda_team.hpp"
#include "gpu/device.hpp"

namespace executor::gpu::cuda {

/// One pass of a stage, as CUDA calls. Threads: one at a time. Realtime: calls the driver.
class CudaPass {
public:
    CudaPass(const StagePlan& plan, cudaStream_t stream) noexcept : plan_{plan}, stream_{stream} {}

    /// First: loads each team for which there are `free_sms`, and takes those. Returns what the user should know.
    Result<std::string> load_teams(unsigned& free_sms);
    /// For a resident stage, next: puts its steps where the resident kernel finds them.
    Result<void> make_resident(detail::MemoryPool& pool);

    Result<void> enqueue() const;
    [[nodiscard]] Result<GraphExec> capture() const;
    /// With the steps under a condition, so that an empty pass skips native work too. It costs microseconds.
    [[nodiscard]] Result<GraphExec> capture_guarded() const;

private:
    Result<void> enqueue_steps(bool follows_gate) const;

    [[nodiscard]] bool is_one_team() const noexcept { return plan_.is_for_a_team() && !teams_.empty(); }
    Result<void> enqueue_team(std::size_t step, detail::TeamCall::Part part) const;

    const StagePlan& plan_;
    cudaStream_t stream_;
    std::map<std::size_t, CudaTeam> teams_;  // by their first step
    const void* resident_entry_ = nullptr;
    detail::Resident resident_{};
};

}  // namespace executor::gpu::cuda
