#pragma once

#include <memory>

#include <executor/runtime/detail/config.hpp>

#include "src/core/runnable.hpp"

namespace executor::runtime {

/// A system of its own, in which each step takes one frame through a task and out again, and touches nothing of
/// `system`. Unlike a prefetch, that leaves the runtime's code in the instruction cache and the branch predictors.
/// Threads: set-up; then one for its steps. Realtime: a step is safe.
[[nodiscard]] std::unique_ptr<IRunnable> make_understudy(const detail::SystemConfig& system);

}  // namespace executor::runtime
