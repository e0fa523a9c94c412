#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tools/model/model.hpp"

namespace executor::gen {

/// What a system's package needs beside its program: the names and texts of two systemd units and of dpkg's scripts.
/// `program` names the installed program and the units. Threads: any.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> emit_service(const model::System& system,
                                                                            const std::string& program);

}  // namespace executor::gen
