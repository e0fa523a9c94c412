#pragma once

#include "tools/network/onnx_file.hpp"
#include "tools/network/refusal.hpp"

/// Tensors as views of buffers, so that most shape operators cost nothing. Everything here throws Refusal.
namespace executor::network {

class Builder;

using Axes = std::vector<std::size_t>;

struct Tensor {
    Builder* builder = nullptr;
    std::size_t buffer = 0;
    Element element = Element::real;
    Shape shape{};
    Shape strides{};
    std::int64_t offset = 0;

    [[nodiscard]] std::size_t rank() const noexcept { return shape.size(); }
    [[nodiscard]] std::int64_t count() const { return count_of(shape); }
    /// Whether both name the same numbers in the same order.
    [[nodiscard]] bool is_same_as(const Tensor& other) const;

    /// Its axis `i` is this one's `order[i]`.
    [[nodiscard]] Tensor permuted(const Axes& order) const;
    [[nodiscard]] Tensor moved_axis(std::size_t from, std::size_t to) const;
    [[nodiscard]] Tensor sliced(std::size_t axis, std::int64_t first, std::int64_t size, std::int64_t step = 1) const;
    /// Without that axis.
    [[nodiscard]] Tensor at(std::size_t axis, std::int64_t index) const;
    /// With a new axis, along which it repeats.
    [[nodiscard]] Tensor repeated(std::size_t axis, std::int64_t size = 1) const;
    /// With `axis` as two, of which the second has this size.
    [[nodiscard]] Tensor split(std::size_t axis, std::int64_t inner) const;
    [[nodiscard]] Tensor broadcast(const Shape& to) const;
    /// Nothing if that takes a copy.
    [[nodiscard]] std::optional<Tensor> viewed_as(const Shape& to) const;
    /// Its axes, from the one with the longest stride to the one with the shortest.
    [[nodiscard]] Axes memory_order() const;
};

/// Of a tensor whose last axis is the innermost.
[[nodiscard]] Shape dense_strides(const Shape& shape);
/// What both broadcast to.
[[nodiscard]] Shape common_shape(const Shape& left, const Shape& right);
/// From `first` up to `end`.
[[nodiscard]] Axes axes_from(std::size_t first, std::size_t end);
[[nodiscard]] Axes inverse(const Axes& order);
[[nodiscard]] Shape part_of(const Shape& shape, std::size_t first, std::size_t end);
[[nodiscard]] Shape joined(Shape left, const Shape& right);

}  // namespace executor::network
