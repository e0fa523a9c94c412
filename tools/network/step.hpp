#pragma once

#include "src/network/steps.h"
#include "tools/network/tensor.hpp"

/// The steps of src/network/steps.h, while their operands are still tensors. Everything here throws Refusal.
namespace executor::network {

struct Buffer {
    enum class Kind : std::uint8_t { constant, input, output, temporary };
    Kind kind = Kind::temporary;
    std::int64_t size = 0;
    /// Of a constant; and of an input that a trial knows, for where a constant is needed.
    std::shared_ptr<const std::vector<float>> values{};
    std::optional<float> fill{};  ///< what it holds where no step writes
    Binding binding{};
};

struct Instruction {
    ExecutorOperation operation = executor_load;
    std::optional<Tensor> operand{};  ///< with the shape of the items
};

/// Each number of a buffer is written once, before any step reads it.
struct Step {
    Shape items{};
    ExecutorOperation fold = executor_add;
    std::vector<Tensor> terms{};  ///< none, a, or a and b; with the axes of the items, and then those that are folded
    std::vector<Instruction> chain{};
    bool is_pooled = false;  ///< it then folds exactly four axes

    template <class Visit>
    void for_each_tensor(const Visit& visit) {
        for (Tensor& term : terms) visit(term);
        for (Instruction& instruction : chain) {
            if (instruction.operand) visit(*instruction.operand);
        }
    }
    [[nodiscard]] std::vector<Tensor> reads() const;
    [[nodiscard]] std::vector<Tensor> writes() const;
    [[nodiscard]] std::int64_t operations() const;

    /// These three change how the items are counted, and not what they do.
    void permute(const Axes& order);
    void split(std::size_t axis, std::int64_t inner);
    /// Drops the axes of size 1, and joins neighbours that every tensor walks as one.
    void join_axes();

    /// For the runtime. `place_of` finds a tensor, and the instructions are appended.
    [[nodiscard]] ExecutorStep encoded(const std::function<ExecutorInstruction(const Tensor&, bool is_term)>& place_of,
                                       std::vector<ExecutorInstruction>& instructions) const;
};

/// With its strides where a step with this many item axes has them.
[[nodiscard]] ExecutorPlace place_in(int space, std::int64_t start, const Tensor& tensor, std::size_t item_axes);

/// The numbers of a tensor in `values`, with the last axis innermost.
[[nodiscard]] std::vector<float> numbers_of(const Tensor& tensor, const std::vector<float>& values);

}  // namespace executor::network
