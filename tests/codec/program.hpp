#pragma once

#include <string>

#include "tests/support/process.hpp"

namespace executor::test {

/// Compiles `source`, which may include the headers in `folder`, and runs it. Returns what it prints.
inline std::string compile_and_run(const TempDir& folder, const std::string& source) {
    const Finished compiled =
        run({EXECUTOR_CXX, "-std=gnu++20", "-O0", "-Wall", "-Wextra", "-Werror", "-I", source_folder() / "include",
             folder.write("program.cpp", source), "-o", folder / "program"});
    if (compiled.status != 0) throw std::runtime_error{compiled.output.substr(0, 4000)};
    const Finished finished = run({folder / "program"});
    if (finished.status != 0) throw std::runtime_error{"the program failed: " + finished.output.substr(0, 4000)};
    return finished.output;
}

}  // namespace executor::test
