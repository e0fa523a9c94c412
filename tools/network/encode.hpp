#pragma once

#include "tools/network/step.hpp"

namespace executor::network {

/// Lays the weights out in the order in which they are read, and lets tensors share memory if their times do not
/// overlap. Throws Refusal.
[[nodiscard]] Compiled encode(std::vector<Step> steps, const std::vector<Buffer>& buffers, bool halves_weights);

}  // namespace executor::network
