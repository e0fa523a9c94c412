#pragma once

#include <executor/runtime/detail/config.hpp>

#include "tools/bench/comparison.hpp"
#include "tools/bench/stages/bare_cuda.hpp"

/// The two sides of a GPU stage's figure. Each adds a block of samples, timed as the Stopwatch does. Failures throw
/// std::runtime_error. Threads: one.
namespace executor::bench {

/// The tasks of a system whose names start with the variant's.
struct Variant {
    void operator()(Samples& samples) const;

    const runtime::detail::SystemConfig& system;
    std::string name;
    std::function<void(runtime::detail::TaskConfig&)> change_stage{};
    Background background{};
    std::vector<std::string> producer{};  ///< the command of a program whose samples it imports
};

/// On a thread that is placed as the system's first is, and sleeps between samples as that does.
struct Bare {
    void operator()(Samples& samples) const;

    const runtime::detail::SystemConfig& system;
    std::function<std::unique_ptr<IBaseline>()> make;
};

/// With the samples that variants have lost since the last call.
[[nodiscard]] Comparison counted(Comparison comparison);
[[nodiscard]] LatencySummary once(const std::function<void(Samples&)>& side);

}  // namespace executor::bench
