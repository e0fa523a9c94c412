#pragma once

#include <string>

#include "tools/analysis/timing.hpp"

namespace executor::analysis {

/// One change with which `timing.bounds[index]` is met, found by analysing the changed system. Each try uses up one of
/// `tries`. Threads: any. Realtime: unsafe.
[[nodiscard]] std::string find_remedy(const model::System& system, const Timing& timing, std::size_t index, int& tries);

}  // namespace executor::analysis
