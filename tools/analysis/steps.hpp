#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/analysis/dataflow.hpp"

/// A sample's way, from the responses that a Dataflow has so far. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// Another bound for a step: this time, and all the work that can keep a thread from its part in it.
struct HeldUp {
    std::size_t thread = 0;
    Duration rest{};
};

/// A stretch of that way.
struct Step {
    std::string what;
    Duration cost{};  ///< its own share of the time
    Duration time{};  ///< with all waiting
    std::optional<std::size_t> activity{};
    std::string wait{};  ///< what it waits for, if it has no activity
    Error gap{};         ///< why it could not be analysed
    Error guess{};       ///< why its time may be too low
    std::optional<HeldUp> held_up{};
};
using Steps = std::vector<Step>;

[[nodiscard]] Duration total_of(const Steps& steps);

[[nodiscard]] Step step_of(const Dataflow& flow, std::size_t activity);
[[nodiscard]] inline Step wait_for(std::string what, Duration time) { return {{}, {}, time, {}, std::move(what)}; }

/// The same steps, with less waiting where they cannot all meet the worst: one job cannot hold up two of them for its
/// whole length, and steps that follow each other on a thread take no longer than it stays busy. Each has its `wait`.
[[nodiscard]] Steps share_waiting(Steps steps, const Dataflow& flow);

}  // namespace executor::analysis
