#pragma once

#include <vector>

#include <executor/runtime/detail/config.hpp>

#include "src/core/modes.hpp"
#include "src/topic/topic.hpp"

namespace executor::runtime {

/// The samples that one run of a task holds. Threads: one at a time. Realtime: safe, but for the constructor.
struct Run {
    enum class Outcome : std::uint8_t { ran, skipped, failed, late };

    explicit Run(const detail::TaskConfig& config)
        : slots(config.inputs.size() + config.outputs.size()),
          inputs(config.inputs.size()),
          outputs(config.outputs.size()) {}

    /// And it is in its mode.
    [[nodiscard]] bool inputs_valid() const noexcept;
    /// Prefetches what TaskPorts::begin() and finish() touch of it.
    void warm_up() const noexcept;

    std::vector<ipc::Slot*> slots;  ///< the inputs', of which some may be null, and then the outputs'
    std::vector<detail::InputCell> inputs;
    std::vector<detail::OutputCell> outputs;
    std::optional<std::size_t> trigger;  ///< the input whose sample has released it
    Modes::State mode;
    bool is_in_mode = true;  ///< or else it only tells the readers that there is no more good value
    Time released_at{};
    Time began{};
    bool abandoned = false;
    std::uint64_t profiler_range = 0;
};

}  // namespace executor::runtime
