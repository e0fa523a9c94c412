#pragma once

#include <span>
#include <vector>

#include "tools/model/model.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor::model {

/// iceoryx's limit, less what RouDi takes for itself.
inline constexpr std::size_t most_topics = 500;

/// For each edge, the most slots that its writer and the tasks that read it can hold.
[[nodiscard]] std::vector<std::size_t> count_slots(const System& system);

/// The pools of one RouDi for all of them.
[[nodiscard]] std::vector<ipc::detail::ChunkPoolConfig> merge_pools(std::span<const System> systems);

}  // namespace executor::model
