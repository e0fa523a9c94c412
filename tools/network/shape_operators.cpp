#include <algorithm>
#include <cmath>

#include "tools/network/node.hpp"

namespace executor::network {
namespace {

Tensor whole_numbers(const Node& n, const Shape& shape, const Shape& values) {
    std::vector<float> numbers;
    for (const std::int64_t value : values) numbers.push_back(static_cast<float>(value));
    return n.builder.constant(shape, std::move(numbers), Element::whole);
}

Tensor constant(const Node& n) {
    if (const Attribute* value = n.attribute("value"); value != nullptr && value->tensor)
        return n.builder.constant(*value->tensor);
    for (const std::string name : {"value_float", "value_floats", "value_int", "value_ints"}) {
        const Attribute* value = n.attribute(name);
        if (value == nullptr) continue;
        std::vector<float> numbers;
        for (const double number : value->numbers) numbers.push_back(static_cast<float>(number));
        require(name.ends_with('s') || numbers.size() == 1, "it has a list in place of a number");
        return n.builder.constant(name.ends_with('s') ? Shape{std::ssize(numbers)} : Shape{}, numbers,
                                  name.starts_with("value_int") ? Element::whole : Element::real);
    }
    refuse("it holds no numbers", "export it with dense numeric constants");
}

Tensor constant_of_shape(const Node& n) {
    const Attribute* value = n.attribute("value");
    const Shape shape = n.known_integers(0);
    check_shape(shape);
    return reshape(value != nullptr && value->tensor ? n.builder.constant(*value->tensor) : n.builder.number(0), {})
        .broadcast(shape);
}

Tensor shape_of(const Node& n) {
    const auto rank = static_cast<std::int64_t>(n[0].rank());
    const auto bound = [&](std::int64_t axis) {
        return static_cast<std::size_t>(std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
    };
    const std::size_t first = bound(n.integer("start", 0));
    const Shape sizes = part_of(n[0].shape, first, std::max(first, bound(n.integer("end", rank))));
    return whole_numbers(n, {std::ssize(sizes)}, sizes);
}

Tensor range(const Node& n) {
    const float first = n.known_number(0);
    const float step = n.known_number(2);
    const float length = std::ceil((n.known_number(1) - first) / step);
    require(length <= largest_tensor, "its range does not end");
    std::vector<float> numbers(static_cast<std::size_t>(std::max(length, 0.0F)));
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = first + static_cast<float>(i) * step;
    return n.builder.constant({std::ssize(numbers)}, numbers, n[0].element);
}

Tensor reshaped(const Node& n) {
    Shape shape = n.known_integers(1);
    const bool keeps_zero = n.integer("allowzero", 0) != 0;
    for (std::size_t axis = 0; axis < std::min(shape.size(), n[0].rank()); ++axis) {
        if (shape[axis] == 0 && !keeps_zero) shape[axis] = n[0].shape[axis];
    }
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = n[0].count() / std::max<std::int64_t>(check_shape(shape), 1);
    }
    return reshape(n[0], shape);
}

Tensor flatten(const Node& n) {
    const std::int64_t given = n.integer("axis", 1);
    const std::size_t axis = axis_among(given, n[0].rank() + (given < 0 ? 0 : 1));
    return reshape(n[0], {count_of(part_of(n[0].shape, 0, axis)), count_of(part_of(n[0].shape, axis, n[0].rank()))});
}

Tensor squeeze(const Node& n) {
    const Axes axes = n.axes(1, n[0].rank());
    Shape shape;
    for (std::size_t axis = 0; axis < n[0].rank(); ++axis) {
        if (axes.empty() ? n[0].shape[axis] != 1 : std::ranges::count(axes, axis) == 0)
            shape.push_back(n[0].shape[axis]);
    }
    return reshape(n[0], shape);
}

Tensor unsqueeze(const Node& n) {
    const std::size_t added = (n.has(1) ? n.known_integers(1) : n.integers("axes")).size();
    require(added <= most_axes, "it adds too many axes");
    Axes axes = n.axes(1, n[0].rank() + added);
    std::ranges::sort(axes);
    Tensor x = n[0];
    for (const std::size_t axis : axes) x = x.repeated(axis);
    return x;
}

Tensor transpose(const Node& n) {
    Axes order;
    for (const std::int64_t axis : n.integers("perm")) order.push_back(axis_among(axis, n[0].rank()));
    if (!order.empty()) return n[0].permuted(order);
    order = axes_from(0, n[0].rank());
    return n[0].permuted({order.rbegin(), order.rend()});
}

Tensors split(const Node& n) {
    n.ignore("num_outputs");
    const std::size_t axis = n.axis(0, n[0].rank());
    const std::int64_t all = n[0].shape[axis];
    const auto count = static_cast<std::int64_t>(n.output_count());
    const Shape sizes = n.has(1) ? n.known_integers(1) : Shape{};
    require(!n.has(1) ||
                (std::ssize(sizes) == count && std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}) == all),
            "its parts do not add up to its input");
    Tensors parts;
    for (std::int64_t first = 0; std::ssize(parts) < count; first += parts.back().shape[axis]) {
        const std::int64_t size =
            sizes.empty() ? std::min((all + count - 1) / count, all - first) : sizes[parts.size()];
        parts.push_back(n[0].sliced(axis, first, size));
    }
    return parts;
}

Tensor slice(const Node& n) {
    const Shape starts = n.known_integers(1);
    const Shape ends = n.known_integers(2);
    const Axes axes = n.has(3) ? n.axes(3, n[0].rank()) : axes_from(0, std::min(starts.size(), n[0].rank()));
    const Shape steps = n.has(4) ? n.known_integers(4) : Shape(starts.size(), 1);
    require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size() &&
                std::ranges::count(steps, 0) == 0,
            "its starts, ends, axes and steps do not match");
    Tensor x = n[0];
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::int64_t size = x.shape[axes[i]];
        const std::int64_t back = steps[i] < 0 ? 1 : 0;
        const auto bound = [&](std::int64_t index, std::int64_t lowest) {
            return std::min(std::max(index < 0 ? index + size : index, lowest), size - back);
        };
        const std::int64_t first = bound(starts[i], 0);
        const std::int64_t span = std::max<std::int64_t>((bound(ends[i], -back) - first) * (1 - 2 * back), 0);
        x = x.sliced(axes[i], first, (span + std::abs(steps[i]) - 1) / std::abs(steps[i]), steps[i]);
    }
    return x;
}

Tensor gathered(const Node& n) {
    const Shape& shape = n[0].shape;
    const std::size_t axis = n.axis(0, shape.size());
    Shape indices = n.known_integers(1);
    for (std::int64_t& index : indices) index += index < 0 ? shape[axis] : 0;
    return reshape(gather(n[0], axis, indices),
                   joined(joined(part_of(shape, 0, axis), n[1].shape), part_of(shape, axis + 1, shape.size())));
}

/// The first input as rows, which the leading axes that the second input indexes count.
struct Rows {
    explicit Rows(const Node& n) {
        const Shape& shape = n[0].shape;
        require(n[1].rank() > 0 && n[1].shape.back() > 0, "it has no indices");
        const auto depth = static_cast<std::size_t>(n[1].shape.back());
        inner = part_of(shape, depth, shape.size());
        all = reshape(n[0], {count_of(part_of(shape, 0, depth)), count_of(inner)});
        const Shape indices = n.known_integers(1);
        for (std::size_t i = 0; i < indices.size(); ++i) {
            const std::int64_t size = shape[i % depth];
            require(indices[i] >= -size && indices[i] < size, "it reaches outside its input");
            if (i % depth == 0) chosen.push_back(0);
            chosen.back() = chosen.back() * size + (indices[i] + size) % size;
        }
    }

    Shape inner;
    Tensor all;
    Shape chosen;
};

Tensor gather_rows(const Node& n) {
    if (n.integer("batch_dims", 0) != 0) refuse("it has 'batch_dims'", "export it without that");
    const Rows rows{n};
    return reshape(gather(rows.all, 0, rows.chosen), joined(part_of(n[1].shape, 0, n[1].rank() - 1), rows.inner));
}

Tensor scatter_rows(const Node& n) {
    static_cast<void>(n.choice("reduction", {"none"}));
    const Rows rows{n};
    const Tensor updates = reshape(n[2], {std::ssize(rows.chosen), count_of(rows.inner)});
    Shape sources = n.builder.counted(0, rows.all.shape[0]);
    for (std::int64_t next = rows.all.shape[0]; const std::int64_t row : rows.chosen)
        sources[static_cast<std::size_t>(row)] = next++;
    return reshape(gather(concatenate({rows.all, updates}, 0), 0, sources), n[0].shape);
}

Tensor expand(const Node& n) {
    const Shape shape = common_shape(n[0].shape, n.known_integers(1));
    check_shape(shape);
    return n[0].broadcast(shape);
}

Tensor tile(const Node& n) {
    const Shape repeats = n.known_integers(1);
    require(repeats.size() == n[0].rank(), "it needs a count for each axis");
    Tensor x = n[0];
    for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
        Shape shape = x.shape;
        shape[axis] *= repeats[axis];
        check_shape(shape);
        const Tensor copies = x.repeated(axis, repeats[axis]);
        x = reshape(copies, shape);
    }
    return x;
}

/// Where a padding of this mode takes the number at `index` from.
std::int64_t source_of(std::int64_t index, std::int64_t size, const std::string& mode) {
    if (mode == "edge" || size == 1) return std::clamp<std::int64_t>(index, 0, size - 1);
    const std::int64_t period = mode == "wrap" ? size : 2 * size - 2;
    const std::int64_t phase = (index % period + period) % period;
    return phase < size ? phase : period - phase;
}

Tensor padded(const Node& n) {
    const std::string mode = n.choice("mode", {"constant", "reflect", "edge", "wrap"});
    const Axes axes = n.has(3) ? n.axes(3, n[0].rank()) : axes_from(0, n[0].rank());
    const Shape pads = n.known_integers(1);
    require(pads.size() == 2 * axes.size(), "it needs two sizes for each axis");
    Tensor x = n[0];
    Shape before(x.rank());
    Shape after(x.rank());
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::size_t axis = axes[i];
        before[axis] = std::max<std::int64_t>(pads[i], 0);
        after[axis] = std::max<std::int64_t>(pads[i + axes.size()], 0);
        x = x.sliced(axis, before[axis] - pads[i],
                     x.shape[axis] + pads[i] + pads[i + axes.size()] - before[axis] - after[axis]);
        if (mode == "constant" || before[axis] + after[axis] == 0) continue;
        require(x.shape[axis] > 0, "it has nothing to repeat");
        Shape indices = n.builder.counted(-before[axis], before[axis] + x.shape[axis] + after[axis]);
        for (std::int64_t& index : indices) index = source_of(index, x.shape[axis], mode);
        x = gather(x, axis, indices);
    }
    return mode == "constant" ? pad(x, before, after, n.has(2) ? n.known_number(2) : 0) : x;
}

Tensor triangle(const Node& n) {
    require(n[0].rank() >= 2, "its input is no matrix");
    const auto positions = [&](std::size_t axis) {
        return whole_numbers(n, {n[0].shape[axis]}, n.builder.counted(0, n[0].shape[axis]));
    };
    const Tensor rows = positions(n[0].rank() - 2).repeated(1) + (n.has(1) ? n.known_number(1) : 0.0F);
    const Tensor columns = positions(n[0].rank() - 1);
    return apply(
        executor_keep_if, n[0],
        n.integer("upper", 1) != 0 ? apply(executor_at_most, rows, columns) : apply(executor_at_most, columns, rows));
}

}  // namespace

Operators shape_operators() {
    return {
        {"Concat", [](const Node& n) { return concatenate(n.inputs(), n.axis(0, n[0].rank())); }},
        {"Constant", constant},
        {"ConstantOfShape", {constant_of_shape, 9}},
        {"Expand", expand},
        {"Flatten", flatten},
        {"Gather", gathered},
        {"GatherND", gather_rows},
        {"Pad", padded},
        {"Range", {range, 11}},
        {"Reshape", reshaped},
        {"ScatterND", scatter_rows},
        {"Shape", shape_of},
        {"Size", [](const Node& n) { return whole_numbers(n, {}, {n[0].count()}); }},
        {"Slice", slice},
        {"Split", split},
        {"Squeeze", squeeze},
        {"Tile", tile},
        {"Transpose", transpose},
        {"Trilu", triangle},
        {"Unsqueeze", unsqueeze},
    };
}

}  // namespace executor::network
