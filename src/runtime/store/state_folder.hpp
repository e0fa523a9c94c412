#pragma once

#include "src/runtime/options.hpp"

namespace executor::runtime {

/// Where a system keeps what outlasts a restart.
struct StateFolder {
    std::filesystem::path path;
    bool is_written = false;  ///< a replay or a rig only reads it
};

inline constexpr const char* state_folder_hint = "give --state a folder that this user may write to, with room";

/// Nothing for a replay or a rig with no --state. Threads: any.
[[nodiscard]] inline std::optional<StateFolder> state_folder_of(const Options& options) {
    const bool is_real = options.replay.empty() && options.rig < 0;
    if (!options.state_folder.empty()) return StateFolder{options.state_folder, is_real};
    return is_real ? std::optional{StateFolder{std::string{options.config.name} + ".state", true}} : std::nullopt;
}

}  // namespace executor::runtime
