#include "tools/network/step.hpp"

#include <algorithm>

namespace executor::network {
namespace {

void drop_axis(Shape& shape, std::size_t axis) { shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis)); }

/// Among the axes from `first` up to `end`.
void join_axes_of(const std::vector<Tensor*>& tensors, std::size_t first, std::size_t end) {
    const Shape& shape = tensors[0]->shape;
    for (std::size_t axis = end; axis-- > first;) {
        const auto continues = [&](const Tensor* tensor) {
            return tensor->strides[axis] == tensor->strides[axis + 1] * shape[axis + 1];
        };
        const std::int64_t size = shape[axis];
        if (size != 1 && (axis + 1 == end || !std::ranges::all_of(tensors, continues))) continue;
        for (Tensor* tensor : tensors) {
            if (size != 1) tensor->shape[axis + 1] *= size;
            drop_axis(tensor->shape, axis);
            drop_axis(tensor->strides, axis);
        }
        --end;
    }
}

/// Each group of axes ends where the runtime's does.
void spread(const Shape& values, std::size_t item_axes, int* to) {
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
        to[axis < item_axes ? EXECUTOR_ITEM_AXES - item_axes + axis : EXECUTOR_AXES - values.size() + axis] =
            static_cast<int>(values[axis]);
    }
}

}  // namespace

std::vector<Tensor> Step::reads() const {
    std::vector<Tensor> tensors = terms;
    for (const auto& [operation, operand] : chain) {
        if (operand && operation != executor_store) tensors.push_back(*operand);
    }
    return tensors;
}

std::vector<Tensor> Step::writes() const {
    std::vector<Tensor> tensors;
    for (const auto& [operation, operand] : chain) {
        if (operation == executor_store) tensors.push_back(*operand);
    }
    return tensors;
}

std::int64_t Step::operations() const {
    const auto computes = [](const Instruction& instruction) {
        return instruction.operation != executor_load && instruction.operation != executor_store;
    };
    const std::int64_t computed = count_of(items) * std::ranges::count_if(chain, computes);
    return terms.empty() ? std::max(computed, count_of(items)) : terms[0].count() + computed;
}

void Step::permute(const Axes& order) {
    for_each_tensor([&](Tensor& tensor) {
        Axes all = axes_from(0, tensor.rank());
        std::ranges::copy(order, all.begin());
        tensor = tensor.permuted(all);
    });
    items = chain.back().operand->shape;
}

void Step::split(std::size_t axis, std::int64_t inner) {
    for_each_tensor([&](Tensor& tensor) { tensor = tensor.split(axis, inner); });
    items = chain.back().operand->shape;
}

void Step::join_axes() {
    std::vector<Tensor*> tensors;
    for (Tensor& term : terms) tensors.push_back(&term);
    if (!terms.empty() && !is_pooled) join_axes_of(tensors, items.size(), terms[0].rank());
    tensors.clear();
    for_each_tensor([&](Tensor& tensor) { tensors.push_back(&tensor); });
    join_axes_of(tensors, 0, items.size());
    items = chain.back().operand->shape;
}

ExecutorStep Step::encoded(const std::function<ExecutorInstruction(const Tensor&, bool)>& place_of,
                           std::vector<ExecutorInstruction>& instructions) const {
    const Shape& sizes = terms.empty() ? items : terms[0].shape;
    if (items.size() > EXECUTOR_ITEM_AXES || sizes.size() - items.size() > EXECUTOR_AXES - EXECUTOR_ITEM_AXES)
        refuse(fmt::format("it works along too many separate axes: {}", text_of(sizes)), "reshape it into fewer");
    constexpr ExecutorPlace nowhere{EXECUTOR_NO_SPACE, 0, {}};
    ExecutorStep step{{},
                      static_cast<int>(count_of(items)),
                      fold,
                      is_pooled ? 1 : 0,
                      terms.empty() ? nowhere : place_of(terms[0], true).place,
                      terms.size() < 2 ? nowhere : place_of(terms[1], true).place,
                      static_cast<int>(instructions.size()),
                      static_cast<int>(chain.size())};
    std::ranges::fill(step.size, 1);
    spread(sizes, items.size(), step.size);
    for (const auto& [operation, operand] : chain) {
        instructions.push_back(operand ? place_of(*operand, false) : ExecutorInstruction{0, 0, nowhere});
        instructions.back().operation = operation;
    }
    return step;
}

ExecutorPlace place_in(int space, std::int64_t start, const Tensor& tensor, std::size_t item_axes) {
    ExecutorPlace place{space, static_cast<int>(start + tensor.offset), {}};
    spread(tensor.strides, item_axes, place.stride);
    return place;
}

std::vector<float> numbers_of(const Tensor& tensor, const std::vector<float>& values) {
    std::vector<float> numbers(static_cast<std::size_t>(tensor.count()));
    Shape index(tensor.rank());
    std::int64_t offset = tensor.offset;
    for (float& number : numbers) {
        number = values[static_cast<std::size_t>(offset)];
        for (std::size_t axis = tensor.rank(); axis-- > 0; index[axis] = 0) {
            offset += tensor.strides[axis];
            if (++index[axis] < tensor.shape[axis]) break;
            offset -= tensor.strides[axis] * tensor.shape[axis];
        }
    }
    return numbers;
}

}  // namespace executor::network
