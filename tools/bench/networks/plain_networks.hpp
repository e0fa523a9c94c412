#pragma once

#include <string_view>
#include <vector>

#include "tools/bench/stages/bare_cuda.hpp"

namespace executor::bench {

/// One of the four networks by hand: a kernel for each layer, with its bias, activation and normalisation in it, as a
/// CUDA graph with a copy from and to pinned memory, and a stream sync. A state stays on the device. It takes the exam.
/// `weights` has the file's tensors of one axis or more, in their order. Threads: one.
[[nodiscard]] std::unique_ptr<IBaseline> make_plain_network(std::string_view name,
                                                            const std::vector<std::vector<float>>& weights);

}  // namespace executor::bench
