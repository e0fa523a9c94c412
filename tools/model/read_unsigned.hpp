#pragma once

#include <fmt/format.h>

#include "can/codec/dbc_lexer.hpp"
#include "tools/model/yaml.hpp"

namespace executor::model {

/// As Node::integer(), for ids and addresses, which are written in hexadecimal too. Nothing if absent or reported.
[[nodiscard]] inline std::optional<std::uint32_t> read_unsigned(const Node& node, std::uint32_t lowest,
                                                                std::uint32_t highest) {
    const std::string text = node.text();
    if (text.empty()) return std::nullopt;
    const auto value = can::dbc::parse_bits(text);
    if (value && lowest <= *value && *value <= highest) return static_cast<std::uint32_t>(*value);
    node.error(fmt::format("'{}' does not fit here", text),
               fmt::format("give a whole number from {0} to {1} (0x{1:X})", lowest, highest));
    return std::nullopt;
}

}  // namespace executor::model
