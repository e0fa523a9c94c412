#pragma once

#include "tools/bench/comparison.hpp"

namespace executor::bench {

struct StageFigures {
    Comparison armed;
    Comparison armed_tight;
    Comparison usual;
    Comparison resident;
    Comparison reserved;
    Comparison reserved_streaming;
    Comparison unreserved;
    Comparison large;
    Comparison large_pinned;
};

/// Runs the variants of system.yaml and their baselines. Needs CUDA. Throws std::runtime_error. Threads: one.
[[nodiscard]] StageFigures measure_stages();

}  // namespace executor::bench
