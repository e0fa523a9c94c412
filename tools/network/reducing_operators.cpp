#include <algorithm>

#include "tools/network/node.hpp"

namespace executor::network {
namespace {

Tensor sum(const Tensor& x, const Axes& axes) { return reduce(executor_add, {x}, axes); }
Tensor largest(const Tensor& x, const Axes& axes) { return reduce(executor_maximum, {x}, axes); }
Tensor sum_of_squares(const Tensor& x, const Axes& axes) { return reduce(executor_add, {x, x}, axes); }

float count_along(const Tensor& x, const Axes& axes) {
    std::int64_t count = 1;
    for (const std::size_t axis : axes) count *= x.shape[axis];
    return static_cast<float>(count);
}

Tensor mean(const Tensor& x, const Axes& axes) {
    const Tensor quotient = sum(x, axes) / count_along(x, axes);
    return x.element == Element::whole ? apply(executor_truncate, quotient) : quotient;
}

Tensor log_sum_exp(const Tensor& x, const Axes& axes) {
    constexpr float finite = std::numeric_limits<float>::max();
    const Tensor top = apply(executor_minimum, apply(executor_maximum, largest(x, axes), -finite), finite);
    return apply(executor_log, sum(apply(executor_exp, x - top), axes)) + top;
}

/// An operator of the family ReduceSum.
auto reducing(Tensor (*how)(const Tensor&, const Axes&)) {
    return [=](const Node& n) {
        Axes axes = n.axes(1, n[0].rank());
        if (n.integer("noop_with_empty_axes", 0) == 0 && axes.empty()) axes = axes_from(0, n[0].rank());
        Tensor result = how(n[0], axes);
        if (n.integer("keepdims", 1) != 0) return result;
        std::ranges::sort(axes, std::greater{});
        for (const std::size_t axis : axes) result = result.at(axis, 0);
        return result;
    };
}

Tensor softmax(const Node& n) {
    const Axes axes{n.axis(-1, n[0].rank())};
    const Tensor powers = apply(executor_exp, n[0] - largest(n[0], axes));
    return powers / sum(powers, axes);
}

Tensor log_softmax(const Node& n) {
    const Axes axes{n.axis(-1, n[0].rank())};
    const Tensor shifted = n[0] - largest(n[0], axes);
    return shifted - apply(executor_log, sum(apply(executor_exp, shifted), axes));
}

Tensor gemm(const Node& n) {
    require(n[0].rank() == 2 && n[1].rank() == 2, "its inputs are no matrices");
    const auto oriented = [&](std::size_t input, const char* name) {
        return n.integer(name, 0) != 0 ? n[input].permuted({1, 0}) : n[input];
    };
    const auto scaled = [](const Tensor& x, float factor) { return factor == 1 ? x : x * factor; };
    const Tensor product = scaled(matrix_product(oriented(0, "transA"), oriented(1, "transB")), n.number("alpha", 1));
    const float beta = n.number("beta", 1);
    return n.has(2) ? product + scaled(n[2], beta).broadcast(product.shape) : product;
}

/// With digits in place of the ellipsis, counting down to its last axis.
std::string labels_of(std::string term, std::size_t rank) {
    const std::size_t dots = term.find("...");
    const std::size_t named = term.size() - (dots == std::string::npos ? 0 : 3);
    require(named <= rank && (dots != std::string::npos || named == rank), "its equation does not fit its inputs");
    return named == term.size() ? term
                                : term.replace(dots, 3, std::string{"76543210"}.substr(most_axes - (rank - named)));
}

Tensor einstein_sum(const Node& n) {
    const Attribute* const given = n.attribute("equation");
    std::string equation = given != nullptr && !given->texts.empty() ? given->texts[0] : "";
    std::erase(equation, ' ');
    const Tensors inputs = n.inputs();
    const std::size_t arrow = equation.find("->");
    if (arrow == std::string::npos || inputs.size() > 2)
        refuse(fmt::format("its equation is '{}'", excerpt(equation)),
               "write it with '->', and with one or two inputs");
    std::string_view rest = std::string_view{equation}.substr(0, arrow);
    std::vector<std::string> terms;
    std::map<char, std::int64_t> sizes;
    for (const Tensor& input : inputs) {
        const std::string& term = terms.emplace_back(labels_of(std::string{take_until(rest, ',')}, input.rank()));
        for (std::size_t axis = 0; axis < term.size(); ++axis) {
            std::int64_t& size = sizes.try_emplace(term[axis], 1).first->second;
            size = common_shape({size}, {input.shape[axis]})[0];
        }
    }
    std::string order = equation.substr(arrow + 2);
    const auto unnamed =
        static_cast<std::size_t>(std::ranges::count_if(sizes, [](const auto& axis) { return axis.first <= '9'; }));
    require(unnamed <= most_axes, "its equation does not fit its inputs");
    if (order.find("...") != std::string::npos) order = labels_of(order, order.size() - 3 + unnamed);
    const std::size_t kept = order.size();
    for (const auto& [label, size] : sizes) order += order.find(label) == std::string::npos ? std::string{label} : "";
    require(order.size() == sizes.size(), "its equation does not fit its inputs");
    Tensors views = inputs;
    for (std::size_t i = 0; i < views.size(); ++i) {
        views[i].shape.clear();
        for (const char label : order) views[i].shape.push_back(sizes[label]);
        views[i].strides.assign(order.size(), 0);
        for (std::size_t axis = 0; axis < terms[i].size(); ++axis)
            views[i].strides[order.find(terms[i][axis])] += inputs[i].shape[axis] > 1 ? inputs[i].strides[axis] : 0;
    }
    return fold(executor_add, views, order.size() - kept);
}

/// With mean 0 and variance 1 from this axis on; and the mean and the factor that made it so.
Tensors standardise(const Node& n, const Tensor& x, std::size_t first_axis) {
    const Axes axes = axes_from(first_axis, x.rank());
    n.ignore("stash_type");
    const Tensor middle = mean(x, axes);
    const Tensor centred = x - middle;
    const Tensor variance = sum_of_squares(centred, axes) / count_along(x, axes);
    const Tensor factor = 1.0F / apply(executor_square_root, variance + n.number("epsilon", 1e-5F));
    return {centred * factor, middle, factor};
}

/// A list with a number for each channel of `x`.
Tensor per_channel(const Tensor& list, const Tensor& x) {
    require(x.rank() >= 2, "its input has no channels");
    return reshape(list, joined({x.shape[1]}, Shape(x.rank() - 2, 1)));
}

Tensor scaled_per_channel(const Tensor& x, const Tensor& scale, const Tensor& bias) {
    return x * per_channel(scale, x) + per_channel(bias, x);
}

Tensors layer_normalisation(const Node& n) {
    Tensors results = standardise(n, n[0], n.axis(-1, n[0].rank()));
    results[0] = results[0] * n[1].broadcast(n[0].shape);
    if (n.has(2)) results[0] = results[0] + n[2].broadcast(n[0].shape);
    return results;
}

Tensor group_normalisation(const Node& n) {
    const std::int64_t groups = n.integer("num_groups", 0);
    require(n[0].rank() >= 2 && groups > 0 && n[0].shape[1] % groups == 0, "its channels do not fall into its groups");
    const Tensor grouped = standardise(n, n[0].split(1, n[0].shape[1] / groups), 2)[0];
    // Before opset 21, there was a scale for each group.
    if (n.opset < 21) return reshape(scaled_per_channel(grouped, n[1], n[2]), n[0].shape);
    return scaled_per_channel(reshape(grouped, n[0].shape), n[1], n[2]);
}

Tensor batch_normalisation(const Node& n) {
    n.ignore("momentum");
    if (n.integer("training_mode", 0) != 0 || n.output_count() > 1)
        refuse("it is set to train", "call eval() before the export");
    const Tensor scale = n[1] / apply(executor_square_root, n[4] + n.number("epsilon", 1e-5F));
    return scaled_per_channel(n[0], scale, n[2] - n[3] * scale);
}

}  // namespace

Operators reducing_operators() {
    using X = const Tensor&;
    using A = const Axes&;
    return {
        {"BatchNormalization", {batch_normalisation, 9}},
        {"Einsum", {einstein_sum, 12}},
        {"Gemm", gemm},
        {"GlobalAveragePool", {[](const Node& n) { return mean(n[0], axes_from(2, n[0].rank())); }, 1}},
        {"GlobalMaxPool", {[](const Node& n) { return largest(n[0], axes_from(2, n[0].rank())); }, 1}},
        {"GroupNormalization", group_normalisation},
        {"InstanceNormalization",
         {[](const Node& n) { return scaled_per_channel(standardise(n, n[0], 2)[0], n[1], n[2]); }, 6}},
        {"LayerNormalization", layer_normalisation},
        {"LogSoftmax", log_softmax},
        {"MatMul", [](const Node& n) { return matrix_product(n[0], n[1]); }},
        {"ReduceL1", reducing([](X x, A axes) { return sum(apply(executor_absolute, x), axes); })},
        {"ReduceL2", reducing([](X x, A axes) { return apply(executor_square_root, sum_of_squares(x, axes)); })},
        {"ReduceLogSum", reducing([](X x, A axes) { return apply(executor_log, sum(x, axes)); })},
        {"ReduceLogSumExp", reducing(log_sum_exp)},
        {"ReduceMax", reducing(largest)},
        {"ReduceMean", reducing(mean)},
        {"ReduceMin", reducing([](X x, A axes) { return reduce(executor_minimum, {x}, axes); })},
        {"ReduceProd", reducing([](X x, A axes) { return reduce(executor_multiply, {x}, axes); })},
        {"ReduceSum", reducing(sum)},
        {"ReduceSumSquare", reducing(sum_of_squares)},
        {"Softmax", softmax},
    };
}

}  // namespace executor::network
