#include <algorithm>

#include "tools/network/node.hpp"

namespace executor::network {
namespace {

/// How a window slides along one axis.
struct Slide {
    std::int64_t size = 0;  ///< of the input
    std::int64_t kernel = 1;
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t before = 0;
    std::int64_t after = 0;
    std::int64_t places = 0;

    [[nodiscard]] std::int64_t span() const noexcept { return (kernel - 1) * dilation + 1; }
    /// How far the last window reaches beyond the input.
    [[nodiscard]] std::int64_t overhang() const noexcept {
        return std::max<std::int64_t>((places - 1) * stride + span() - before - size, 0);
    }

    void place(const std::string& automatic, bool rounds_up) {
        require(kernel > 0 && stride > 0 && dilation > 0 && before >= 0 && after >= 0, "its window makes no sense");
        check_shape({span()});
        if (automatic.starts_with("SAME")) {
            places = (size + stride - 1) / stride;
            before = 0;
            const std::int64_t padding = overhang();
            before = (padding + (automatic == "SAME_LOWER" ? 1 : 0)) / 2;
            after = padding - before;
            return;
        }
        const std::int64_t room = before + size + after - span();
        require(room + (rounds_up ? stride - 1 : 0) >= 0, "its window is larger than its input");
        places = (room + (rounds_up ? stride - 1 : 0)) / stride + 1;
        if (rounds_up && (places - 1) * stride >= before + size) --places;
    }
};

std::vector<Slide> slides_of(const Node& n, const Shape& kernel) {
    const std::size_t axes = kernel.size();
    if (axes == 0 || axes > 3 || n[0].rank() != axes + 2)
        refuse(fmt::format("its window is {}, on {}", text_of(kernel), text_of(n[0].shape)), "use one to three axes");
    const Shape strides = n.integers("strides", Shape(axes, 1));
    const Shape dilations = n.integers("dilations", Shape(axes, 1));
    const Shape pads = n.integers("pads", Shape(2 * axes));
    require(strides.size() == axes && dilations.size() == axes && pads.size() == 2 * axes,
            "its strides, dilations and pads do not match its window");
    std::vector<Slide> slides;
    for (std::size_t i = 0; i < axes; ++i) {
        slides.push_back({n[0].shape[2 + i], kernel[i], strides[i], dilations[i], pads[i], pads[axes + i]});
        slides.back().place(n.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}),
                            n.integer("ceil_mode", 0) != 0);
    }
    return slides;
}

/// A view with the axes: batch, the places, channel, the window. Results then have their channels side by side, which
/// is what vectors and warps work across.
Tensor windows_of(const Tensor& x, const std::vector<Slide>& slides, float padding) {
    Shape before{0};
    Shape after{0};
    for (const Slide& slide : slides) {
        before.push_back(slide.before);
        after.push_back(slide.overhang());
    }
    Tensor view = pad(x.moved_axis(1, x.rank() - 1), joined(before, {0}), joined(after, {0}), padding);
    for (std::size_t i = 0; i < slides.size(); ++i) {
        view.shape.push_back(slides[i].kernel);
        view.strides.push_back(view.strides[1 + i] * slides[i].dilation);
        view.shape[1 + i] = slides[i].places;
        view.strides[1 + i] *= slides[i].places > 1 ? slides[i].stride : 0;
    }
    return view;
}

Tensor convolution(const Node& n) {
    const Tensor& weights = n[1];
    const Shape kernel = part_of(weights.shape, 2, weights.rank());
    require(n.integers("kernel_shape", kernel) == kernel, "its weights do not match its window");
    const std::vector<Slide> slides = slides_of(n, kernel);
    const std::int64_t groups = n.integer("group", 1);
    if (groups <= 0 || weights.shape[1] * groups != n[0].shape[1] || weights.shape[0] % groups != 0)
        refuse(fmt::format("the weights {} do not fit the input {}", text_of(weights.shape), text_of(n[0].shape)));
    // Both become: batch, the places, group, filter, the window, channel of the group.
    const std::size_t channel = 1 + slides.size();
    const std::int64_t filters = weights.shape[0] / groups;
    Tensor windows = windows_of(n[0], slides, 0).split(channel, weights.shape[1]);
    windows = windows.moved_axis(channel + 1, windows.rank() - 1).repeated(channel + 1, filters);
    // In the order of the window's numbers, so that their axes can be joined.
    const Tensor turned = weights.moved_axis(1, weights.rank() - 1);
    const Tensor spread =
        reshape(reshape(turned, {turned.count()}), turned.shape).split(0, filters).broadcast(windows.shape);
    Tensor result = fold(executor_add, {windows, spread}, slides.size() + 1);
    result = reshape(result, joined(part_of(result.shape, 0, channel), {weights.shape[0]}));
    if (n.has(2)) result = result + reshape(n[2], {weights.shape[0]});
    return result.moved_axis(channel, 1);
}

Tensor max_pool(const Node& n) {
    n.ignore("storage_order");
    const std::vector<Slide> slides = slides_of(n, n.integers("kernel_shape"));
    return fold(executor_maximum, {windows_of(n[0], slides, -INFINITY)}, slides.size())
        .moved_axis(1 + slides.size(), 1);
}

/// For each place, how many of the window's numbers count.
std::vector<float> divisors_of(const Slide& slide, bool counts_padding) {
    const std::int64_t first = counts_padding ? 0 : slide.before;
    const std::int64_t end = slide.before + slide.size + (counts_padding ? slide.after : 0);
    std::vector<float> divisors;
    for (std::int64_t start = 0; std::ssize(divisors) < slide.places; start += slide.stride) {
        const auto taps_before = [&](std::int64_t bound) {
            return std::clamp<std::int64_t>((bound - start + slide.dilation - 1) / slide.dilation, 0, slide.kernel);
        };
        divisors.push_back(static_cast<float>(taps_before(end) - taps_before(first)));
    }
    return divisors;
}

Tensor average_pool(const Node& n) {
    const std::vector<Slide> slides = slides_of(n, n.integers("kernel_shape"));
    const Tensor sums = fold(executor_add, {windows_of(n[0], slides, 0)}, slides.size());
    Tensor divisor = n.builder.number(1);
    for (std::size_t i = 0; i < slides.size(); ++i) {
        divisor = divisor * n.builder.constant(joined({slides[i].places}, Shape(slides.size() - i, 1)),
                                               divisors_of(slides[i], n.integer("count_include_pad", 0) != 0));
    }
    return (sums / divisor).moved_axis(1 + slides.size(), 1);
}

}  // namespace

Operators window_operators() {
    return {{"AveragePool", {average_pool, 11}}, {"Conv", {convolution, 11}}, {"MaxPool", {max_pool, 12}}};
}

}  // namespace executor::network
