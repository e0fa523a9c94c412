#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <executor/runtime/detail/config.hpp>

#include "tools/bench/comparison.hpp"

namespace executor::runtime::detail {
extern const SystemConfig echo_system;
}

/// A recording at its own pace, through a system's first chain or through a loop that does the same by hand.
/// Failures throw std::runtime_error. Threads: one.
namespace executor::bench {

/// Each sample ends when its frame has been handed to the bus.
struct ChainRun {
    Samples from_arrival{};  ///< of the last frame; these two leave out the first sample
    Samples from_read{};
    Duration first{};
    std::size_t offered = 0;
    std::size_t completed = 0;
    double cpu = 0;  ///< of the whole process, in cores
    std::string conditions{};
    std::string profile{};  ///< when each task runs, at the median, in microseconds from the arrival
};

struct Recording {
    std::filesystem::path log;
    Duration length{};
    std::ptrdiff_t unpredicted = 0;  ///< samples after the first that come before `spin` knows their period
};

/// For the system in echo/: a frame every 20 ms.
[[nodiscard]] Recording write_questions(const std::filesystem::path& path, Duration length);

/// The chain must begin at a trigger, and its tasks must be the system's first.
[[nodiscard]] ChainRun run_system(const runtime::detail::SystemConfig& config, const Recording& drive);

/// From one task's output to the next one's input.
using Between = std::function<void(const void* input, void* output)>;

/// One thread, placed as that of the chain's input, takes the frames from a simulated bus. It calls the system's own
/// checks, decoders and tasks, with `between` in place of a GPU stage. With `spins`, it stays awake as the system does
/// in a scan. The result of the last task is protected, and handed to that bus.
[[nodiscard]] ChainRun run_by_hand(const runtime::detail::SystemConfig& config, const Recording& drive, bool spins,
                                   const Between& between = {}, const std::function<void()>& afterwards = {});

}  // namespace executor::bench
