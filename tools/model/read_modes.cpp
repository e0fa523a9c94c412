#include <fmt/core.h>

#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

std::optional<unsigned> read_mode(const Node& node, const System& system) {
    if (node && system.modes.empty()) {
        node.error("this system has no modes", "add a line such as 'modes: [standby, active]' at the top");
        return std::nullopt;
    }
    const auto index = node.index_in(names_of(system.modes));
    return index ? std::optional{static_cast<unsigned>(*index)} : std::nullopt;
}

}  // namespace

void read_modes(const Node& node, System& system) {
    for (const Node& item : node.items()) {
        const Entry entry{item.text(), item, item};
        if (index_named(system.modes, entry.name))
            item.error(fmt::format("the mode '{}' is listed twice", entry.name), "list each once");
        if (system.modes.size() == executor::detail::most_modes)
            return item.error(fmt::format("a system has at most {} modes", system.modes.size()), "merge some");
        system.modes.push_back({entry.identifier(), item.location()});
    }
}

ModeSet read_mode_set(const Node& node, const System& system) {
    if (!node) return every_mode;
    if (node.items().empty()) node.error("this lists no mode", "name at least one, or remove the key");
    ModeSet modes = 0;
    for (const Node& item : node.items()) modes |= ModeSet{1} << read_mode(item, system).value_or(0);
    return modes;
}

std::vector<can::detail::SwitchConfig> read_switches(const Node& node, const can::dbc::Message& message,
                                                     const System& system) {
    std::vector<can::detail::SwitchConfig> switches;
    for (const Node& item : node.items()) {
        const Mapping keys{item, "this switch", all_keys().mode_switch};
        auto& added = switches.emplace_back(
            can::detail::SwitchConfig{read_mode(keys["to"], system).value_or(0), read_mode_set(keys["from"], system)});
        if (keys["is"]) static_cast<void>(keys.require("signal", "State"));
        const auto index = keys["signal"].index_in(names_of(message.signals));
        if (!index) continue;
        const can::dbc::Signal& signal = message.signals[*index];
        if (signal.multiplexor)
            keys["signal"].error(fmt::format("not every frame has '{}'", signal.name), "let a task call set_mode()");
        added.signal = signal.layout;
        if (const Node value = keys.require("is", "1"))
            added.raw = read_value(value, signal).value_or(0) & can::detail::low_bits(signal.layout.bits);
    }
    return switches;
}

}  // namespace executor::model
