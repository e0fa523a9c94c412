#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "can/codec/dbc_lexer.hpp"
#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

using can::dbc::Message;
using can::dbc::Signal;
using can::detail::Coding;

/// An integer that fits an unscaled signal, with none of the rounding of a double.
std::optional<std::uint64_t> exact_raw(const can::detail::SignalLayout& layout, std::string_view text) {
    const auto bits = can::dbc::parse_bits(text);
    if (!bits || !can::detail::is_unscaled(layout)) return std::nullopt;
    const bool fits = text.starts_with('-') ? static_cast<std::int64_t>(*bits) >= can::detail::lowest_raw(layout)
                                            : *bits <= can::detail::highest_raw(layout);
    return fits ? bits : std::nullopt;
}

}  // namespace

can::Frame frame_of(const Message& message, const std::vector<std::uint64_t>& raw_values) {
    can::Frame frame{.id = message.id,
                     .length = message.sent_length(),
                     .extended = message.extended,
                     .fd = message.fd,
                     .bit_rate_switch = message.bit_rate_switch};
    for (const std::size_t index : encoding_order(message)) {
        const Signal& signal = message.signals[index];
        if (message.carries(signal, frame.data.data()))
            can::detail::write_raw(frame.data.data(), signal.layout, raw_values[index]);
    }
    return frame;
}

std::vector<std::uint64_t> start_values(const Message& message) {
    std::vector<std::uint64_t> values(message.signals.size());
    std::ranges::transform(message.signals, values.begin(), start_raw);
    return values;
}

Result<std::uint64_t> parse_value(const std::string& text, const Signal& signal) {
    const auto& layout = signal.layout;
    if (const auto raw = exact_raw(layout, text)) return *raw;
    const auto labelled = std::ranges::find(signal.choices, text, &can::dbc::Choice::label);
    const auto number = text == "true" || text == "false" ? (text == "true" ? 1 : 0) : parse_typed_number<double>(text);
    if (!number && labelled != signal.choices.end()) return static_cast<std::uint64_t>(labelled->raw);

    const auto lowest = static_cast<double>(can::detail::lowest_raw(layout));
    const auto highest = static_cast<double>(can::detail::highest_raw(layout));
    const double scaled = (number.value_or(NAN) - layout.offset) / layout.factor;
    if (layout.coding == Coding::ieee_float ? number.has_value()
                                            : lowest <= std::round(scaled) && std::round(scaled) <= highest) {
        return can::detail::nearest_raw(layout, scaled);
    }
    const auto [from, to] =
        std::minmax({lowest * layout.factor + layout.offset, highest * layout.factor + layout.offset});
    std::vector<std::string> labels;
    for (const auto& choice : signal.choices) labels.push_back(excerpt(choice.label));
    return Error{fmt::format("the signal '{}' cannot be '{}'", signal.name, text),
                 fmt::format("give a number from {:g} to {:g}{}", from, to,
                             labels.empty() ? "" : ", or a label; " + suggest(text, labels))};
}

std::optional<std::uint64_t> read_value(const Node& node, const Signal& signal) {
    const auto raw = parse_value(node.text(), signal);
    if (raw) return *raw;
    node.error(raw.error().message, raw.error().hint);
    return std::nullopt;
}

std::uint64_t start_raw(const Signal& signal) { return signal.start_raw; }

std::vector<std::size_t> encoding_order(const Message& message) {
    std::vector<std::size_t> order(message.signals.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) {
        int depth = 0;
        for (auto above = message.signals[index].multiplexor; above; above = message.signals[*above].multiplexor)
            ++depth;
        return depth;
    });
    return order;
}

can::Frame start_frame(const Message& message) { return frame_of(message, start_values(message)); }

can::Frame read_substitute(const Node& node, const Message& message) {
    std::vector<std::uint64_t> values = start_values(message);
    for (const Entry& entry : node.entries()) {
        if (const auto index = index_named(message.signals, entry.name)) {
            values[*index] = read_value(entry.value, message.signals[*index]).value_or(0);
        } else {
            entry.key.error(fmt::format("message '{}' has no signal '{}'", message.name, entry.name),
                            suggest(entry.name, names_of(message.signals)));
        }
    }
    return frame_of(message, values);
}

}  // namespace executor::model
