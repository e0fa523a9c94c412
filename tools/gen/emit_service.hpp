#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tools/model/model.hpp"

namespace executor::gen {

/// Whether it can stand as it is in a path, a unit and a script. Threads: any.
[[nodiscard]] bool is_program_name(std::string_view name);

/// What a system's package needs beside its program: the names and texts of two systemd units and of their scripts.
/// `program` names the installed program and the units. Threads: any.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> emit_service(const model::System& system,
                                                                            const std::string& program);

}  // namespace executor::gen
