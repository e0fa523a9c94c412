#pragma once

#include <set>

#include "tools/network/builder.hpp"

/// What the description of an operator works with. Everything here throws Refusal.
namespace executor::network {

using Tensors = std::vector<Tensor>;

/// A node of the graph, with the tensors that come into it.
class Node {
public:
    Node(const GraphNode& node, std::vector<std::optional<Tensor>> inputs, Builder& tensors, std::int64_t version)
        : builder{tensors}, opset{version}, node_{node}, inputs_{std::move(inputs)} {}

    [[nodiscard]] bool has(std::size_t input) const { return input < inputs_.size() && inputs_[input]; }
    [[nodiscard]] const Tensor& operator[](std::size_t input) const;
    /// At least one.
    [[nodiscard]] Tensors inputs() const;
    [[nodiscard]] std::size_t output_count() const noexcept { return node_.outputs.size(); }

    /// Of an input that must be known when the network is compiled.
    [[nodiscard]] std::vector<float> known(std::size_t input) const;
    [[nodiscard]] float known_number(std::size_t input) const;
    [[nodiscard]] Shape known_integers(std::size_t input) const;

    /// Null if the node lacks it.
    [[nodiscard]] const Attribute* attribute(const std::string& name) const;
    [[nodiscard]] float number(const std::string& name, float fallback) const;
    [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t fallback) const;
    [[nodiscard]] Shape integers(const std::string& name, Shape fallback = {}) const;
    /// The first of `choices` is the default.
    [[nodiscard]] std::string choice(const std::string& name, const std::vector<std::string>& choices) const;
    /// The attribute "axis", among `rank` axes.
    [[nodiscard]] std::size_t axis(std::int64_t fallback, std::size_t rank) const;
    /// From that input, or in an older opset from the attribute "axes".
    [[nodiscard]] Axes axes(std::size_t input, std::size_t rank) const;
    /// For a setting that changes nothing here.
    void ignore(const std::string& name) const { read_.insert(name); }
    /// An attribute that was not read might have changed the result.
    void refuse_unread_attributes() const;

    Builder& builder;
    std::int64_t opset;

private:
    const GraphNode& node_;
    std::vector<std::optional<Tensor>> inputs_;
    mutable std::set<std::string> read_;
};

/// Counts a negative one from the end.
[[nodiscard]] std::size_t axis_among(std::int64_t axis, std::size_t rank);

/// An operator may return fewer tensors than its node has outputs. Using another is then refused.
struct Operator {
    template <class Describe>
    Operator(const Describe& how, std::int64_t version = 13)
        : describe{[how = std::decay_t<Describe>{how}](const Node& node) { return Tensors{how(node)}; }},
          since{version} {}

    std::function<Tensors(const Node&)> describe;
    std::int64_t since;  ///< the oldest opset in which it is defined as in 13
};
using Operators = std::map<std::string, Operator>;

[[nodiscard]] Operators elementwise_operators();
[[nodiscard]] Operators shape_operators();
[[nodiscard]] Operators reducing_operators();
[[nodiscard]] Operators window_operators();
[[nodiscard]] Operators recurrent_operators();

}  // namespace executor::network
