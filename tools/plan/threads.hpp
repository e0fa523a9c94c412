#pragma once

#include <optional>
#include <vector>

#include "tools/plan/plan.hpp"

/// A plan's threads as the kernel shows them. Threads: any. Realtime: unsafe.
namespace executor::plan {

/// Sets every `proc_name`.
void name_threads(Plan& plan);

/// Those of every run in real time, with `backend` for each GPU, or else the first of its own. Flags and real
/// interfaces bring further ordinary ones, and so do iceoryx and drivers.
[[nodiscard]] std::vector<Thread> list_threads(const model::System& system, const Plan& plan,
                                               std::optional<gpu::GpuBackend> backend);

}  // namespace executor::plan
