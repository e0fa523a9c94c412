#include "tools/network/builder.hpp"

#include <algorithm>

namespace executor::network {

Tensor Builder::add(Buffer buffer, const Shape& shape, Element element) {
    buffer.size = check_shape(shape);
    buffers.push_back(std::move(buffer));
    return {this, buffers.size() - 1, element, shape, dense_strides(shape)};
}

Tensor Builder::constant(const Constant& constant) {
    if ((constants_ += std::ssize(*constant.values)) > 2 * most_numbers)
        refuse("its constants have more than 2^27 numbers", if_too_large);
    return add({.kind = Buffer::Kind::constant, .values = constant.values}, constant.shape, constant.element);
}

Tensor Builder::constant(const Shape& shape, std::vector<float> values, Element element) {
    return constant({shape, element, std::make_shared<std::vector<float>>(std::move(values))});
}

Tensor Builder::result(const Shape& shape, const Axes& order, const std::vector<Tensor>& sources,
                       std::optional<float> fill) {
    Shape in_memory;
    for (const std::size_t axis : order) in_memory.push_back(shape[axis]);
    const auto count = static_cast<std::size_t>(check_shape(shape));
    const auto is_known = [&](const Tensor& source) { return is_constant(source) || source.count() == 0; };
    Tensor tensor = std::ranges::all_of(sources, is_known) ? constant(in_memory, std::vector(count, fill.value_or(0)))
                                                           : add({.fill = fill}, in_memory);
    tensor.element = sources[0].element;
    return tensor.permuted(inverse(order));
}

void Builder::emit(Step step) {
    if (count_of(step.items) == 0) return;
    if (is_constant(*step.chain.back().operand)) return work_out(std::move(step));
    if ((operations_ += step.operations()) > most_operations)
        refuse("a sample takes more than 2^32 operations", if_too_large);
    if (steps.size() == 16 * most_steps)
        refuse(fmt::format("it takes more than {} steps", most_steps), "shorten its sequences, and carry a 'state'");
    steps.push_back(std::move(step));
}

void Builder::spend(std::int64_t operations) {
    if ((worked_out_ += operations) > most_numbers)
        refuse("its constants take more than 2^26 operations to work out", "export it with constant folding");
}

Shape Builder::counted(std::int64_t first, std::int64_t count) {
    spend(check_shape({count}));
    Shape numbers(static_cast<std::size_t>(count));
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

void Builder::work_out(Step step) {
    spend(step.operations() + 256);
    step.join_axes();
    ExecutorSpaces spaces{};
    int space = EXECUTOR_FIRST_PORT;
    const auto place_of = [&](const Tensor& tensor, bool /*is_term*/) {
        // Only the result is written, and result() has made its numbers.
        spaces.floats[space] = const_cast<float*>(buffers[tensor.buffer].values->data());
        return ExecutorInstruction{0, 0, place_in(space++, 0, tensor, step.items.size())};
    };
    std::vector<ExecutorInstruction> instructions;
    const ExecutorStep encoded = step.encoded(place_of, instructions);
    for (int item = 0; item < encoded.items; ++item) executor_run_item(&encoded, instructions.data(), &spaces, item);
}

namespace {

/// The result lies in memory as the operand does that has most of its own numbers.
Tensor map(ExecutorOperation operation, std::vector<Tensor> operands) {
    Builder& builder = *operands[0].builder;
    const Shape shape = common_shape(operands[0].shape, operands.back().shape);
    const auto weight = [&](const Tensor& operand) {
        return std::pair{!builder.is_constant(operand), operand.count()};
    };
    const Tensor model = std::ranges::max(operands, {}, weight);
    const Axes order =
        model.count() == check_shape(shape) ? model.broadcast(shape).memory_order() : axes_from(0, shape.size());
    for (Tensor& operand : operands) operand = operand.broadcast(shape);
    Tensor result = builder.result(shape, order, operands);
    if (operation >= executor_less && operation <= executor_equal) result.element = Element::truth;
    Step step{.items = shape,
              .chain = {{executor_load, operands[0]},
                        {operation, operands.size() > 1 ? std::optional{operands[1]} : std::nullopt},
                        {executor_store, result}}};
    step.permute(order);
    builder.emit(std::move(step));
    return result;
}

}  // namespace

Tensor apply(ExecutorOperation operation, const Tensor& x) { return map(operation, {x}); }

Tensor apply(ExecutorOperation operation, const Operand& x, const Operand& y) {
    const Tensor& known = x.tensor ? *x.tensor : *y.tensor;
    const auto tensor_of = [&](const Operand& operand) {
        return operand.tensor ? *operand.tensor : known.builder->constant({}, {operand.number}, known.element);
    };
    return map(operation, {tensor_of(x), tensor_of(y)});
}

Tensor choose(const Tensor& condition, const Operand& if_true, const Operand& if_false) {
    const Tensor kept = apply(executor_keep_if, if_true, condition);
    return kept + apply(executor_keep_if, if_false, apply(executor_equal, condition, 0.0F));
}

Tensor fold(ExecutorOperation operation, const std::vector<Tensor>& terms, std::size_t axes) {
    const Shape items = part_of(terms[0].shape, 0, terms[0].rank() - axes);
    const Shape folded = part_of(terms[0].shape, items.size(), terms[0].rank());
    check_shape(folded);
    if (terms.back().shape != terms[0].shape)
        refuse(fmt::format("the shapes {} and {} do not match", text_of(terms[0].shape), text_of(terms[1].shape)));
    Builder& builder = *terms[0].builder;
    if (count_of(folded) == 0) return builder.number(executor_neutral(operation)).broadcast(items);
    Tensor result = builder.result(items, axes_from(0, items.size()), terms);
    builder.emit({items, operation, terms, {{executor_store, result}}});
    return result;
}

Tensor reduce(ExecutorOperation operation, std::vector<Tensor> terms, const Axes& axes) {
    Axes order = terms[0].memory_order();
    std::ranges::stable_partition(order, [&](std::size_t axis) { return std::ranges::count(axes, axis) == 0; });
    for (Tensor& term : terms) term = term.permuted(order);
    Tensor result = fold(operation, terms, axes.size());
    while (result.rank() < order.size()) result = result.repeated(result.rank());
    return result.permuted(inverse(order));
}

Tensor matrix_product(Tensor left, Tensor right) {
    require(left.rank() > 0 && right.rank() > 0, "a single number is no matrix");
    if (left.shape.back() != right.shape[std::max<std::size_t>(right.rank(), 2) - 2])
        refuse(fmt::format("{} cannot be multiplied by {}", text_of(left.shape), text_of(right.shape)));
    if (right.rank() > 1) {
        right = right.moved_axis(right.rank() - 2, right.rank() - 1);
        if (left.rank() > 1) {
            left = left.repeated(left.rank() - 1);
            right = right.repeated(right.rank() - 2);
        }
    }
    const Shape shape = common_shape(left.shape, right.shape);
    return fold(executor_add, {left.broadcast(shape), right.broadcast(shape)}, 1);
}

void copy(const Tensor& from, const Tensor& to) {
    if (from.shape != to.shape)
        refuse(fmt::format("the shapes {} and {} do not match", text_of(from.shape), text_of(to.shape)));
    Step step{.items = to.shape, .chain = {{executor_load, from}, {executor_store, to}}};
    step.permute(to.memory_order());
    from.builder->emit(std::move(step));
}

Tensor reshape(const Tensor& x, const Shape& shape) {
    if (auto view = x.viewed_as(shape)) return *view;
    const Tensor dense = x.builder->result(x.shape, axes_from(0, x.rank()), {x});
    copy(x, dense);
    return *dense.viewed_as(shape);
}

Tensor concatenate(const std::vector<Tensor>& parts, std::size_t axis) {
    if (parts.size() == 1) return parts[0];
    Shape shape = parts[0].shape;
    shape[axis] = 0;
    for (const Tensor& part : parts) {
        require(part.rank() == shape.size(), "its inputs differ in their number of axes");
        shape[axis] += part.shape[axis];
    }
    const Tensor& largest = *std::ranges::max_element(parts, {}, &Tensor::count);
    Tensor whole = largest.builder->result(shape, largest.memory_order(), parts);
    std::int64_t first = 0;
    for (const Tensor& part : parts)
        copy(part, whole.sliced(axis, std::exchange(first, first + part.shape[axis]), part.shape[axis]));
    return whole;
}

Tensor gather(const Tensor& x, std::size_t axis, const Shape& indices) {
    std::vector<Tensor> runs;
    for (std::size_t first = 0, end = 0; first < indices.size(); first = end) {
        const std::int64_t step = first + 1 < indices.size() ? indices[first + 1] - indices[first] : 1;
        for (++end; end < indices.size() && indices[end] - indices[end - 1] == step;) ++end;
        runs.push_back(x.sliced(axis, indices[first], static_cast<std::int64_t>(end - first), step));
        if (runs.size() > 16 * most_steps) refuse("it picks too many separate parts", if_too_large);
    }
    return runs.empty() ? x.sliced(axis, 0, 0) : concatenate(runs, axis);
}

Tensor pad(const Tensor& x, const Shape& before, const Shape& after, float value) {
    Shape shape = x.shape;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) shape[axis] += before[axis] + after[axis];
    if (shape == x.shape) return x;
    Tensor whole = x.builder->result(shape, x.memory_order(), {x}, value);
    Tensor inside = whole;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) inside = inside.sliced(axis, before[axis], x.shape[axis]);
    copy(x, inside);
    return whole;
}

}  // namespace executor::network
