#include "tools/network/node.hpp"

#include <algorithm>
#include <cmath>

namespace executor::network {
namespace {

/// Beyond any size, and far from overflowing in sums and products of two.
std::int64_t clamped(double number) {
    constexpr double largest = 1 << 30;
    require(!std::isnan(number), "a size or an index is not a number");
    return static_cast<std::int64_t>(std::clamp(number, -largest, largest));
}

}  // namespace

const Tensor& Node::operator[](std::size_t input) const {
    if (!has(input)) refuse(fmt::format("it lacks its input number {}", input + 1));
    return *inputs_[input];
}

Tensors Node::inputs() const {
    Tensors all{(*this)[0]};
    while (all.size() < inputs_.size()) all.push_back((*this)[all.size()]);
    return all;
}

std::vector<float> Node::known(std::size_t input) const {
    const Tensor& tensor = (*this)[input];
    builder.spend(tensor.count());
    if (const auto& values = builder.buffers[tensor.buffer].values) return numbers_of(tensor, *values);
    refuse(fmt::format("its input '{}' depends on the sample", excerpt(node_.inputs[input])),
           "shapes and indices are fixed when the system is built; make it a constant, or do this in a task");
}

float Node::known_number(std::size_t input) const {
    const std::vector<float> numbers = known(input);
    require(numbers.size() == 1, "it has a list in place of a number");
    return numbers[0];
}

Shape Node::known_integers(std::size_t input) const {
    Shape list;
    for (const float number : known(input)) list.push_back(clamped(static_cast<double>(number)));
    return list;
}

const Attribute* Node::attribute(const std::string& name) const {
    ignore(name);
    const auto found = node_.attributes.find(name);
    return found == node_.attributes.end() ? nullptr : &found->second;
}

float Node::number(const std::string& name, float fallback) const {
    const Attribute* found = attribute(name);
    if (found != nullptr && found->numbers.size() != 1) refuse(fmt::format("its '{}' is not a number", name));
    return found != nullptr ? static_cast<float>(found->numbers[0]) : fallback;
}

std::int64_t Node::integer(const std::string& name, std::int64_t fallback) const {
    return clamped(static_cast<double>(number(name, static_cast<float>(fallback))));
}

Shape Node::integers(const std::string& name, Shape fallback) const {
    const Attribute* found = attribute(name);
    if (found == nullptr) return fallback;
    Shape list;
    for (const double each : found->numbers) list.push_back(clamped(each));
    return list;
}

std::string Node::choice(const std::string& name, const std::vector<std::string>& choices) const {
    const Attribute* found = attribute(name);
    const std::string& text = found == nullptr || found->texts.empty() ? choices[0] : found->texts[0];
    if (std::ranges::count(choices, text) == 0)
        refuse(fmt::format("its '{}' is '{}'", name, excerpt(text)), fmt::format("use {}", fmt::join(choices, " or ")));
    return text;
}

std::size_t Node::axis(std::int64_t fallback, std::size_t rank) const {
    return axis_among(integer("axis", fallback), rank);
}

Axes Node::axes(std::size_t input, std::size_t rank) const {
    Axes list;
    for (const std::int64_t each : has(input) ? known_integers(input) : integers("axes")) {
        require(std::ranges::count(list, axis_among(each, rank)) == 0, "it names an axis twice");
        list.push_back(axis_among(each, rank));
    }
    return list;
}

void Node::refuse_unread_attributes() const {
    for (const auto& [name, value] : node_.attributes) {
        if (!read_.contains(name))
            refuse(fmt::format("its attribute '{}' is not supported", excerpt(name)), "export it without that");
    }
}

std::size_t axis_among(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    if (axis < -count || axis >= count) refuse(fmt::format("there is no axis {} among {}", axis, rank));
    return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

}  // namespace executor::network
