#pragma once

#include <functional>
#include <vector>

#include "tools/hil/session.hpp"

namespace executor::hil {

/// Runs up to `jobs` of them side by side, and gives `report` each outcome in their order, on this thread. At a stop
/// signal, no further one begins. Threads: the main one.
void run_scenarios(const std::vector<Scenario>& scenarios, const RunOptions& options, unsigned jobs,
                   const std::function<void(Outcome)>& report);

}  // namespace executor::hil
