#pragma once

#include <string>
#include <vector>

namespace executor {

/// For posix_spawn. It points into `command`. Threads: any. Realtime: unsafe.
[[nodiscard]] inline std::vector<char*> argv_of(std::vector<std::string>& command) {
    std::vector<char*> arguments;
    for (std::string& argument : command) arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    return arguments;
}

}  // namespace executor
