#pragma once

#include <span>
#include <string>

#include "tools/bench/comparison.hpp"

namespace executor::bench {

struct Curve {
    std::string name;
    Samples samples;
};

/// An SVG of the share of each curve's samples that took no longer than a time, from 5 us to 1 ms. Names are not
/// escaped. Threads: any. Realtime: unsafe.
[[nodiscard]] std::string plot_distributions(std::span<const Curve> curves);

}  // namespace executor::bench
