#pragma once

#include <filesystem>

#include "tools/bench/child.hpp"
#include "tools/bench/figure.hpp"

/// Threads: one.
namespace executor::bench {

/// Where the build has put the four networks.
[[nodiscard]] inline std::filesystem::path bench_networks() { return build_folder() / "tools/bench/networks"; }

/// Runs the variants of system.yaml and their baselines. Needs CUDA and nvcc. Throws std::runtime_error.
Result<void> report_networks_on_cuda(const Report& report, const std::string& note);

}  // namespace executor::bench
