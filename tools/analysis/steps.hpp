#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/analysis/dataflow.hpp"

/// A sample's way, from the responses that a Dataflow has so far. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// A stretch of that way.
struct Step {
    std::string what;
    Duration cost{};                      ///< its own share of the time
    Duration time{};                      ///< with all waiting
    std::optional<std::size_t> thread{};  ///< that is busy throughout, up to the next step on it
    std::string gap{};                    ///< why it could not be analysed
};

[[nodiscard]] Duration total_of(const std::vector<Step>& steps);

/// From the last frame of a received message or scan, or from an outside publisher, to the sample.
[[nodiscard]] Step receiving(const Dataflow& flow, std::size_t edge);
/// From a task's release to its outputs.
[[nodiscard]] std::vector<Step> running(const Dataflow& flow, std::size_t index);
/// From a frame falling due to the channel's handing it over.
[[nodiscard]] Step sending(const Dataflow& flow, std::size_t channel);

/// Whether each sample of a stage finds a pass waiting.
[[nodiscard]] bool is_armed_in_time(const Dataflow& flow, std::size_t task);
/// The thread that waits in place for this stage, if that keeps the GPU's thread from arming it again.
[[nodiscard]] const Thread* starver_of(const Dataflow& flow, std::size_t task);
/// The share of its device's time.
[[nodiscard]] double device_share(const Dataflow& flow, std::size_t task);

}  // namespace executor::analysis
