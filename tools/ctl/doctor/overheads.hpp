#pragma once

#include <string>

#include "tools/model/model.hpp"

namespace executor::ctl {

/// Measures every millisecond for `length`, where the system's first channel would run, and returns lines for a
/// target file. It sends nothing on a bus. Threads: the main one. Realtime: unsafe.
[[nodiscard]] Result<std::string> measure_overheads(const model::System& system, Duration length);

}  // namespace executor::ctl
