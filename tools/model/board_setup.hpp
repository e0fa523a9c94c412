#pragma once

#include <string>
#include <vector>

#include "tools/model/model.hpp"

/// What a system needs of the machine: a package sets it up, and the doctor checks it. Threads: any.
namespace executor::model {

[[nodiscard]] bool needs_fd(const Channel& channel);

/// The arguments of the `ip` commands that bring the channel's interface up.
[[nodiscard]] std::vector<std::vector<std::string>> setup_commands(const Channel& channel);

}  // namespace executor::model
