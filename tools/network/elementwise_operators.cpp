#include <numbers>

#include "tools/network/node.hpp"

namespace executor::network {
namespace {

auto unary(ExecutorOperation operation) {
    return [=](const Node& n) { return apply(operation, n[0]); };
}

auto binary(ExecutorOperation operation, std::size_t left = 0) {
    return [=](const Node& n) { return apply(operation, n[left], n[1 - left]); };
}

auto variadic(ExecutorOperation operation) {
    return [=](const Node& n) {
        const Tensors all = n.inputs();
        return std::accumulate(all.begin() + 1, all.end(), all[0],
                               [=](const Tensor& x, const Tensor& y) { return apply(operation, x, y); });
    };
}

Tensor as(Element element, Tensor x) {
    x.element = element;
    return x;
}

Tensor clip(const Tensor& x, const Operand& lowest, const Operand& highest) {
    return apply(executor_minimum, apply(executor_maximum, x, lowest), highest);
}

Tensor softplus(const Tensor& x) {
    const Tensor rest = apply(executor_log1p, apply(executor_exp, apply(executor_absolute, x) * -1.0F));
    return rest + apply(executor_maximum, x, 0.0F);
}

Tensor gelu(const Node& n) {
    const Tensor& x = n[0];
    const Tensor curve = n.choice("approximate", {"none", "tanh"}) == "none"
                             ? apply(executor_erf, x * (1 / std::numbers::sqrt2_v<float>))
                             : apply(executor_tanh, (x * x * 0.044715F + 1.0F) * x * 0.797884561F);
    return (curve + 1.0F) * x * 0.5F;
}

Tensor divide(const Node& n) {
    const Tensor quotient = n[0] / n[1];
    return n[0].element == Element::whole ? apply(executor_truncate, quotient) : quotient;
}

Tensor remainder(const Node& n) {
    const Tensor rest = apply(executor_remainder, n[0], n[1]);
    return n.integer("fmod", 0) != 0 ? rest : apply(executor_remainder, rest + n[1], n[1]);
}

/// A square is common in a normalisation, and pow() is slow.
Tensor power(const Node& n) {
    const bool is_square =
        n.builder.is_constant(n[1]) && n[1].rank() <= n[0].rank() && n[1].count() == 1 && n.known_number(1) == 2;
    return is_square ? n[0] * n[0] : apply(executor_power, n[0], n[1]);
}

/// Unlike comparisons, this keeps a NaN.
Tensor sign(const Node& n) { return clip(n[0] * 0x1p100F * 0x1p100F, -1.0F, 1.0F); }

Tensor converted(const Node& n, Element element) {
    n.ignore("saturate");
    if (element == Element::truth) return as(element, 1.0F - apply(executor_equal, n[0], 0.0F));
    return as(element,
              element == Element::whole && n[0].element == Element::real ? apply(executor_truncate, n[0]) : n[0]);
}

Tensor cast(const Node& n) {
    const std::int64_t to = n.integer("to", 0);
    const auto element = element_of(to);
    if (!element) refuse("it casts to " + type_name(to), "export the network as float32");
    return converted(n, *element);
}

Tensor is_infinite(const Node& n) {
    const Tensor above = apply(executor_equal, n[0], n.integer("detect_positive", 1) != 0 ? INFINITY : NAN);
    return above + apply(executor_equal, n[0], n.integer("detect_negative", 1) != 0 ? -INFINITY : NAN);
}

Tensor dropout(const Node& n) {
    n.ignore("seed");
    if (n.has(2) && n.known_number(2) != 0) refuse("it is set to train", "call eval() before the export");
    return n[0];
}

}  // namespace

Operators elementwise_operators() {
    const auto negated = [](const Tensor& truth) { return 1.0F - truth; };
    return {
        {"Abs", unary(executor_absolute)},
        {"Add", binary(executor_add)},
        {"And", {binary(executor_multiply), 7}},
        {"Cast", cast},
        {"CastLike", [](const Node& n) { return converted(n, n[1].element); }},
        {"Ceil", [](const Node& n) { return apply(executor_floor, n[0] * -1.0F) * -1.0F; }},
        {"Celu",
         {[](const Node& n) { return apply(executor_elu, n[0] / n.number("alpha", 1), 1.0F) * n.number("alpha", 1); },
          12}},
        {"Clip",
         [](const Node& n) {
             return clip(n[0], n.has(1) ? Operand{n[1]} : -INFINITY, n.has(2) ? Operand{n[2]} : INFINITY);
         }},
        {"Cos", {unary(executor_cos), 7}},
        {"Div", divide},
        {"Dropout", dropout},
        {"Elu", {[](const Node& n) { return apply(executor_elu, n[0], n.number("alpha", 1)); }, 6}},
        {"Equal", binary(executor_equal)},
        {"Erf", unary(executor_erf)},
        {"Exp", unary(executor_exp)},
        {"Floor", unary(executor_floor)},
        {"Gelu", gelu},
        {"Greater", binary(executor_less, 1)},
        {"GreaterOrEqual", {binary(executor_at_most, 1), 12}},
        {"HardSigmoid",
         {[](const Node& n) { return clip(n[0] * n.number("alpha", 0.2F) + n.number("beta", 0.5F), 0.0F, 1.0F); }, 6}},
        {"HardSwish", [](const Node& n) { return clip(n[0] * (1 / 6.0F) + 0.5F, 0.0F, 1.0F) * n[0]; }},
        {"Identity", [](const Node& n) { return n[0]; }},
        {"IsInf", {is_infinite, 10}},
        {"IsNaN", [=](const Node& n) { return negated(apply(executor_equal, n[0], n[0])); }},
        {"LeakyRelu", {[](const Node& n) { return apply(executor_leak, n[0], n.number("alpha", 0.01F)); }, 6}},
        {"Less", binary(executor_less)},
        {"LessOrEqual", {binary(executor_at_most), 12}},
        {"Log", unary(executor_log)},
        {"Max", variadic(executor_maximum)},
        {"Mean", [](const Node& n) { return variadic(executor_add)(n) / static_cast<float>(n.inputs().size()); }},
        {"Min", variadic(executor_minimum)},
        {"Mish", [](const Node& n) { return apply(executor_tanh, softplus(n[0])) * n[0]; }},
        {"Mod", remainder},
        {"Mul", binary(executor_multiply)},
        {"Neg", [](const Node& n) { return n[0] * -1.0F; }},
        {"Not", {[=](const Node& n) { return negated(n[0]); }, 1}},
        {"Or", {binary(executor_maximum), 7}},
        {"PRelu", {binary(executor_leak), 9}},
        {"Pow", power},
        {"Reciprocal", [](const Node& n) { return 1.0F / n[0]; }},
        {"Relu", [](const Node& n) { return apply(executor_maximum, n[0], 0.0F); }},
        {"Round", {unary(executor_round), 11}},
        {"Selu",
         {[](const Node& n) {
              return apply(executor_elu, n[0], n.number("alpha", 1.67326319F)) * n.number("gamma", 1.05070102F);
          },
          6}},
        {"Sigmoid", unary(executor_sigmoid)},
        {"Sign", sign},
        {"Sin", {unary(executor_sin), 7}},
        {"Softplus", {[](const Node& n) { return softplus(n[0]); }, 1}},
        {"Softsign", {[](const Node& n) { return n[0] / (apply(executor_absolute, n[0]) + 1.0F); }, 1}},
        {"Sqrt", unary(executor_square_root)},
        {"Sub", binary(executor_subtract)},
        {"Sum", variadic(executor_add)},
        {"Tanh", unary(executor_tanh)},
        {"ThresholdedRelu",
         {[](const Node& n) { return apply(executor_keep_if, n[0], apply(executor_less, n.number("alpha", 1), n[0])); },
          10}},
        {"Where", {[](const Node& n) { return choose(n[0], n[1], n[2]); }, 9}},
        {"Xor", {[=](const Node& n) { return negated(apply(executor_equal, n[0], n[1])); }, 7}},
    };
}

}  // namespace executor::network
