#pragma once

#include "tools/network/step.hpp"

namespace executor::network {

/// The same results in fewer steps. One that only continues the items of another becomes part of that one's chain, and
/// what leads to no output goes.
[[nodiscard]] std::vector<Step> fuse(std::vector<Step> steps, const std::vector<Buffer>& buffers);

}  // namespace executor::network
