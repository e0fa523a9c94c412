#pragma once

#include <span>
#include <string>
#include <vector>

#include "src/network/steps.h"

/// How one block's threads share a step, and about how long that takes. Threads: any.
namespace executor::network {

inline constexpr int team_threads = 256;
/// Of a thread's 255 registers, those for weights.
inline constexpr int most_held = 144;

/// The index along each of a step's axes is a sum of digits, each times its weight.
struct Digit {
    enum class Role : std::uint8_t {
        loop,    ///< of the fold, one after the other
        tile,    ///< the items that a unit keeps in registers
        unit,    ///< the units, which work side by side
        lane,    ///< the threads of a unit, which share its fold
        vector,  ///< neighbours in the fold, which a thread reads at once
    };

    [[nodiscard]] std::string name() const;

    Role role;
    int axis;
    int size;
    int weight = 1;
};

using Digits = std::vector<Digit>;

/// Where the numbers of an operand are: a stride for each digit of a tiling.
struct Layout {
    std::vector<int> strides;
    int size = 1;  ///< if it is packed
};

struct Tiling {
    [[nodiscard]] Digits with(Digit::Role role) const;
    /// The product of those digits' sizes.
    [[nodiscard]] int count(Digit::Role role) const;
    /// How many items each lane has once the fold is done.
    [[nodiscard]] int kept() const;
    /// How many lanes have the same of those.
    [[nodiscard]] int copies() const;

    [[nodiscard]] Layout layout_of(const ExecutorPlace& place) const;
    /// For a copy with only the numbers that the block needs, in the order in which its threads read them.
    [[nodiscard]] Layout packed(const ExecutorPlace& place) const;

    int split_axis = -1;  ///< along which the blocks share the items; none: each has all
    int share = 0;
    Digits digits{};
    int apart = 1;  ///< from one lane of a unit to the next, in threads
    int held = 0;   ///< the weights of `b` that each thread keeps in registers; or none
    int cycles = 0;
};

[[nodiscard]] inline bool is_weight(const ExecutorPlace& place) {
    return place.space == EXECUTOR_WEIGHTS || place.space == EXECUTOR_HALF_WEIGHTS;
}

/// The fastest that it finds. The estimate takes weights to be packed, and all operands to be in shared memory.
/// If it `holds` weights and there are too many, it takes INT_MAX cycles.
[[nodiscard]] Tiling tile(const ExecutorStep& step, std::span<const ExecutorInstruction> chain, int split_axis,
                          int blocks, bool holds = false);

}  // namespace executor::network
