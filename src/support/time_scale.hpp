#pragma once

#include <fmt/core.h>

#include "src/core/result.hpp"

namespace executor {

/// Checks --time-scale, which the rig hands on to the program. Threads: any. Realtime: unsafe.
[[nodiscard]] inline Result<void> check_time_scale(double factor) {
    if (factor >= 1 && factor <= 1000) return {};
    return Error{fmt::format("--time-scale cannot be {}", factor), "give a factor from 1 to 1000"};
}

}  // namespace executor
