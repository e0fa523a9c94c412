#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tools/model/model.hpp"

/// What the systems of one board need of its memory. Threads: any. Realtime: unsafe.
namespace executor::analysis {

struct Region {
    enum class Kind : std::uint8_t { stacks, rings, program, shared, gpu };

    Kind kind{};
    std::string name;
    std::uint64_t bytes = 0;
};

struct Memory {
    std::vector<Region> regions;
    std::vector<ipc::detail::ChunkPoolConfig> pools;  ///< for a RouDi that all the systems share
    std::uint64_t shared = 0;                         ///< in /dev/shm
    std::uint64_t gpu = 0;                            ///< on the device that has most
    std::uint64_t total = 0;                          ///< of the host's, with the pools of host backends
    std::uint64_t lock_limit = 0;                     ///< of the process that needs most
};

/// Also reports what exceeds the target or iceoryx.
[[nodiscard]] Memory bound_memory(std::span<const model::System> systems, model::Diagnostics& diagnostics);

/// For `iox-roudi -c`.
[[nodiscard]] std::string roudi_config(const Memory& memory);

}  // namespace executor::analysis
