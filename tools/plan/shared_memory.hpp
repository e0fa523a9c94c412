#pragma once

#include <span>
#include <vector>

#include "tools/plan/plan.hpp"

/// The sizes of iceoryx's pools. Threads: any. Realtime: unsafe.
namespace executor::plan {

struct SharedMemory {
    std::vector<ipc::detail::ChunkPoolConfig> pools;  ///< none for a system with no shared topic
    std::size_t status_size = 0;                      ///< of the sample that `executor-ctl top` reads
    bool has_coarse_pools = false;                    ///< their sizes were rounded up, to have fewer
};

[[nodiscard]] SharedMemory plan_shared_memory(const model::System& system, const Plan& plan);

/// The pools of one RouDi for all of them.
[[nodiscard]] std::vector<ipc::detail::ChunkPoolConfig> merge_pools(std::span<const SharedMemory> parts);

/// For its topics, or with `dds` at least for its status.
[[nodiscard]] bool uses_iceoryx(const model::System& system);

/// Reports what iceoryx has no room for, with these systems on one board.
void check_iceoryx_limits(std::span<const model::System> systems, model::Diagnostics& diagnostics);

}  // namespace executor::plan
