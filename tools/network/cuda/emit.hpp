#pragma once

#include "tools/network/cuda/schedule.hpp"

namespace executor::network {

/// The CUDA source of a team, for one kind of GPU. It includes team.h. Threads: any.
[[nodiscard]] std::string team_source(const Jobs& jobs, const Schedule& schedule);

}  // namespace executor::network
