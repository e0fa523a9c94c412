#include "tools/network/tensor.hpp"

#include <algorithm>

namespace executor::network {
namespace {

template <class List>
auto position(List& list, std::size_t index) {
    return list.begin() + static_cast<std::ptrdiff_t>(index);
}

}  // namespace

bool Tensor::is_same_as(const Tensor& other) const {
    if (buffer != other.buffer || offset != other.offset || shape != other.shape) return false;
    return std::ranges::all_of(axes_from(0, rank()), [&](std::size_t axis) {
        return shape[axis] == 1 || strides[axis] == other.strides[axis];
    });
}

Tensor Tensor::permuted(const Axes& order) const {
    require(std::ranges::is_permutation(order, axes_from(0, rank())), "its axes are not those of its input");
    Tensor result = *this;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
        result.shape[axis] = shape[order[axis]];
        result.strides[axis] = strides[order[axis]];
    }
    return result;
}

Tensor Tensor::moved_axis(std::size_t from, std::size_t to) const {
    require(from < rank() && to < rank(), "an input has too few axes");
    Axes order = axes_from(0, rank());
    order.erase(position(order, from));
    order.insert(position(order, to), from);
    return permuted(order);
}

Tensor Tensor::sliced(std::size_t axis, std::int64_t first, std::int64_t size, std::int64_t step) const {
    const auto is_inside = [&](std::int64_t index) { return index >= 0 && index < shape[axis]; };
    if (axis >= rank() || size < 0 || (size > 0 && !(is_inside(first) && is_inside(first + (size - 1) * step))))
        refuse(fmt::format("it reaches outside the tensor {}", text_of(shape)));
    Tensor result = *this;
    result.shape[axis] = size;
    if (size > 0) result.offset += first * strides[axis];
    if (size > 1) result.strides[axis] *= step;
    return result;
}

Tensor Tensor::at(std::size_t axis, std::int64_t index) const {
    Tensor result = sliced(axis, index, 1);
    result.shape.erase(position(result.shape, axis));
    result.strides.erase(position(result.strides, axis));
    return result;
}

Tensor Tensor::repeated(std::size_t axis, std::int64_t size) const {
    require(axis <= rank(), "an input has too few axes");
    Tensor result = *this;
    result.shape.insert(position(result.shape, axis), size);
    result.strides.insert(position(result.strides, axis), 0);
    return result;
}

Tensor Tensor::split(std::size_t axis, std::int64_t inner) const {
    if (axis >= rank() || inner <= 0 || shape[axis] % inner != 0)
        refuse(fmt::format("axis {} of the tensor {} does not fall into parts of {}", axis, text_of(shape), inner));
    Tensor result = repeated(axis, shape[axis] / inner);
    result.strides[axis] = strides[axis] * inner;
    result.shape[axis + 1] = inner;
    return result;
}

Tensor Tensor::broadcast(const Shape& to) const {
    if (common_shape(shape, to) != to)
        refuse(fmt::format("the tensor {} does not fit the shape {}", text_of(shape), text_of(to)));
    Tensor result = *this;
    while (result.rank() < to.size()) result = result.repeated(0);
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        if (std::exchange(result.shape[axis], to[axis]) != to[axis]) result.strides[axis] = 0;
    }
    return result;
}

std::optional<Tensor> Tensor::viewed_as(const Shape& to) const {
    if (check_shape(to) != count())
        refuse(fmt::format("the tensor {} cannot get the shape {}", text_of(shape), text_of(to)));
    Tensor result{builder, buffer, element, to, Shape(to.size()), offset};
    // From the innermost: `left` numbers, evenly `stride` apart, are still to be given out.
    std::size_t next = rank();
    std::int64_t left = 1;
    std::int64_t stride = 1;
    for (std::size_t axis = to.size(); count() > 0 && axis-- > 0;) {
        while (left % to[axis] != 0) {
            if (shape[--next] == 1) continue;
            if (left == 1) stride = strides[next];
            if (strides[next] != stride * left) return std::nullopt;
            left *= shape[next];
        }
        result.strides[axis] = stride;
        stride *= to[axis];
        left /= to[axis];
    }
    return result;
}

Axes Tensor::memory_order() const {
    Axes order = axes_from(0, rank());
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t axis) {
        return shape[axis] == 1 || strides[axis] == 0 ? INT64_MAX : std::abs(strides[axis]);
    });
    return order;
}

Shape dense_strides(const Shape& shape) {
    Shape strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
    return strides;
}

Shape common_shape(const Shape& left, const Shape& right) {
    Shape common = left.size() > right.size() ? left : right;
    const Shape& other = left.size() > right.size() ? right : left;
    for (std::size_t i = 0; i < other.size(); ++i) {
        std::int64_t& size = common[common.size() - other.size() + i];
        if (size != 1 && other[i] != 1 && size != other[i])
            refuse(fmt::format("the shapes {} and {} do not match", text_of(left), text_of(right)));
        if (size == 1) size = other[i];
    }
    return common;
}

Axes axes_from(std::size_t first, std::size_t end) {
    Axes axes(std::max(first, end) - first);
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Axes inverse(const Axes& order) {
    Axes back(order.size());
    for (std::size_t axis = 0; axis < order.size(); ++axis) back[order[axis]] = axis;
    return back;
}

Shape part_of(const Shape& shape, std::size_t first, std::size_t end) {
    require(first <= end && end <= shape.size(), "an input has too few axes");
    return {position(shape, first), position(shape, end)};
}

Shape joined(Shape left, const Shape& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

}  // namespace executor::network
