#pragma once

#include "tools/network/cuda/schedule.hpp"

namespace executor::network {

struct StepSource {
    std::string loading;  ///< of its weights, when the kernel starts
    std::string computing;
};

/// Of a job that is a step. Threads: any.
[[nodiscard]] StepSource step_source(const Jobs& jobs, const Schedule& schedule, std::size_t job);

/// The CUDA source of a team, for one kind of GPU. It includes serve.h. Threads: any.
[[nodiscard]] std::string team_source(const Jobs& jobs, const Schedule& schedule);

}  // namespace executor::network
