#pragma once

#include <map>
#include <random>
#include <string>

#include "tools/model/model.hpp"

namespace executor::test {

/// Plays a system event by event, with none of the analysis's code: arbitration, the controller's queue, preemption,
/// wake-ups and a GPU. Each task has one input and one output, and each GPU one backend.
/// Returns the longest time that it saw for each message, task and chain.
[[nodiscard]] std::map<std::string, Duration> simulate(const model::System& system, Duration length,
                                                       std::mt19937& random);

}  // namespace executor::test
