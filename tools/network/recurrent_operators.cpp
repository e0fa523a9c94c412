#include <algorithm>

#include "tools/network/node.hpp"

namespace executor::network {
namespace {

/// One direction of a recurrent layer, at one time.
class Cell {
public:
    Cell(const Node& node, std::int64_t direction, std::int64_t gates, const std::vector<std::string>& usual)
        : n{node}, direction_{direction}, activations_{usual} {
        require(n[1].rank() == 3 && n[2].rank() == 3, "its weights do not have three axes");
        size = n[2].shape[2];
        require(size > 0 && n.integer("hidden_size", size) == size && n[1].shape[1] == gates * size &&
                    n[2].shape[1] == gates * size &&
                    (!n.has(3) || n[3].shape == Shape{n[1].shape[0], 2 * gates * size}),
                "its weights do not match its 'hidden_size'");
        if (const Attribute* named = n.attribute("activations")) {
            const std::size_t first = static_cast<std::size_t>(direction) * usual.size();
            require(named->texts.size() >= first + usual.size(), "it names too few activations");
            for (std::size_t i = 0; i < usual.size(); ++i) activations_[i] = named->texts[first + i];
        }
    }

    /// `x` times the weights of `count` gates from `first`: those for the input (0), or for the state (1).
    [[nodiscard]] Tensor weigh(const Tensor& x, std::size_t which, std::int64_t first, std::int64_t count) const {
        const auto part = [&](const Tensor& all) { return all.sliced(0, first * size, count * size); };
        const Tensor product = matrix_product(x, part(own(1 + which)).permuted({1, 0}));
        return n.has(3) ? product + part(own(3).split(0, n[1].shape[1]).at(0, static_cast<std::int64_t>(which)))
                        : product;
    }

    [[nodiscard]] Tensor own(std::size_t input) const { return n[input].at(0, direction_); }
    [[nodiscard]] Tensor gate(const Tensor& gates, std::int64_t first, std::int64_t count = 1) const {
        return gates.sliced(gates.rank() - 1, first * size, count * size);
    }

    [[nodiscard]] Tensor activate(std::size_t which, Tensor x, bool is_clipped = true) const {
        if (const float limit = n.number("clip", 0); limit > 0 && is_clipped)
            x = apply(executor_minimum, apply(executor_maximum, x, -limit), limit);
        const std::string& name = activations_[which];
        if (name == "Relu") return apply(executor_maximum, x, 0.0F);
        if (name != "Sigmoid" && name != "Tanh")
            refuse(fmt::format("its activation is '{}'", excerpt(name)), "use Sigmoid, Tanh or Relu");
        return apply(name == "Tanh" ? executor_tanh : executor_sigmoid, x);
    }

    const Node& n;
    std::int64_t size = 0;

private:
    std::int64_t direction_;
    std::vector<std::string> activations_;
};

/// Each of these takes the weighted input and the state, and returns the next state.
Tensors plain_step(const Cell& cell, const Tensor& input, const Tensors& state) {
    return {cell.activate(0, input + cell.weigh(state[0], 1, 0, 1))};
}

Tensors gru_step(const Cell& cell, const Tensor& input, const Tensors& state) {
    const Tensor& h = state[0];
    const bool resets_afterwards = cell.n.integer("linear_before_reset", 0) != 0;
    const Tensor recalled = cell.weigh(h, 1, 0, resets_afterwards ? 3 : 2);
    const Tensor update = cell.activate(0, cell.gate(input, 0) + cell.gate(recalled, 0));
    const Tensor reset = cell.activate(0, cell.gate(input, 1) + cell.gate(recalled, 1));
    const Tensor kept = resets_afterwards ? reset * cell.gate(recalled, 2) : cell.weigh(reset * h, 1, 2, 1);
    const Tensor fresh = cell.activate(1, kept + cell.gate(input, 2));
    return {(h - fresh) * update + fresh};
}

Tensors lstm_step(const Cell& cell, const Tensor& input, const Tensors& state) {
    if (cell.n.integer("input_forget", 0) != 0) refuse("it couples two gates", "export it without 'input_forget'");
    const Tensor gates = input + cell.weigh(state[0], 1, 0, 4);
    const auto opening = [&](std::int64_t gate, const Tensor& c) {
        const Tensor plain = cell.gate(gates, gate);
        return cell.activate(0, cell.n.has(7) ? c * cell.gate(cell.own(7), gate) + plain : plain);
    };
    const Tensor kept = opening(2, state[1]) * state[1];
    const Tensor admitted = opening(0, state[1]);
    const Tensor c = cell.activate(1, cell.gate(gates, 3)) * admitted + kept;
    const Tensor shown = opening(1, c);
    return {cell.activate(2, c, false) * shown, c};
}

struct Layer {
    Tensors (*step)(const Cell&, const Tensor&, const Tensors&);
    std::int64_t gates;
    std::size_t states;
    std::vector<std::string> activations;

    /// Returns the hidden state at every time, and leaves the last state in `state`.
    [[nodiscard]] Tensor unroll(const Cell& cell, const Tensor& x, bool runs_back, Tensors& state) const {
        const Tensor inputs = cell.weigh(x, 0, 0, gates);
        Tensors seen;
        for (std::int64_t i = 0; i < x.shape[0]; ++i) {
            state = step(cell, inputs.at(0, runs_back ? x.shape[0] - 1 - i : i), state);
            seen.push_back(state[0].repeated(0).repeated(0));
        }
        if (runs_back) std::ranges::reverse(seen);
        return concatenate(seen, 0);
    }

    Tensors operator()(const Node& n) const {
        const std::string way = n.choice("direction", {"forward", "reverse", "bidirectional"});
        const bool is_batch_first = n.integer("layout", 0) != 0;
        const auto turned = [&](const Tensor& x) { return is_batch_first ? x.moved_axis(0, 1) : x; };
        const Tensor x = turned(n[0]);
        require(x.rank() == 3 && x.count() > 0, "its input is no sequence");
        for (const std::int64_t each : n.has(4) ? n.known_integers(4) : Shape{}) {
            if (each != x.shape[0]) refuse("its sequences differ in length", "export it without packed sequences");
        }
        std::vector<Tensors> outputs(1 + states);
        for (std::int64_t direction = 0; direction < (way == "bidirectional" ? 2 : 1); ++direction) {
            const Cell cell{n, direction, gates, activations};
            Tensors state;
            for (std::size_t input = 5; state.size() < states; ++input) {
                state.push_back((n.has(input) ? turned(n[input]).at(0, direction) : n.builder.number(0))
                                    .broadcast({x.shape[1], cell.size}));
            }
            outputs[0].push_back(unroll(cell, x, direction == 1 || way == "reverse", state));
            for (std::size_t i = 0; i < states; ++i) outputs[1 + i].push_back(state[i].repeated(0));
        }
        Tensors results{concatenate(outputs[0], 1).moved_axis(2, is_batch_first ? 0 : 2)};
        for (std::size_t i = 0; i < states; ++i) results.push_back(turned(concatenate(outputs[1 + i], 0)));
        return results;
    }
};

}  // namespace

Operators recurrent_operators() {
    return {{"GRU", {Layer{gru_step, 3, 1, {"Sigmoid", "Tanh"}}, 7}},
            {"LSTM", {Layer{lstm_step, 4, 2, {"Sigmoid", "Tanh", "Tanh"}}, 7}},
            {"RNN", {Layer{plain_step, 1, 1, {"Tanh"}}, 7}}};
}

}  // namespace executor::network
