#pragma once

#include <filesystem>
#include <span>

#include "tools/model/model.hpp"

namespace executor::gen {

/// Writes a ROS 2 package for the types that these systems carry over DDS, and their IDL. Returns the paths.
/// Threads: any. Realtime: unsafe.
[[nodiscard]] Result<std::vector<std::filesystem::path>> write_interfaces(std::span<const model::System> systems,
                                                                          const std::filesystem::path& folder);

}  // namespace executor::gen
