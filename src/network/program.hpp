#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "src/network/steps.h"

namespace executor::network {

inline constexpr std::size_t most_ports = EXECUTOR_SPACES - EXECUTOR_FIRST_PORT;
/// The weights and the memory end with this many spare numbers, so that a whole vector can be read anywhere in them.
inline constexpr std::size_t widest_vector = 16;

/// Memory that starts with a value, of which steps overwrite only a part: a tensor and its padding.
struct Fill {
    std::uint32_t offset = 0;
    std::uint32_t count = 0;
    float value = 0;
};

/// A view of a compiled network. Its bytes are made and read by one release. Threads: any. Realtime: unsafe.
struct Program {
    [[nodiscard]] static Program in(std::span<const std::byte> bytes) noexcept;
    [[nodiscard]] std::string bytes() const;
    /// Sets the `memory` numbers at `start` as they are before the first sample.
    void prepare_memory(float* start) const noexcept;

    std::span<const ExecutorStep> steps{};
    std::span<const ExecutorInstruction> instructions{};
    std::span<const Fill> fills{};
    std::span<const unsigned short> half_weights{};
    std::span<const float> weights{};
    std::size_t memory = 0;
    std::span<const std::byte> cuda_image{};  ///< all its steps as a gpu::detail::Team; or nothing
};

}  // namespace executor::network
