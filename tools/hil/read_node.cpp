#include <fmt/core.h>

#include "src/support/text.hpp"
#include "tools/hil/readers.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {

std::shared_ptr<const model::System> read_other_ecu(const model::Mapping& keys, model::Diagnostics& diagnostics) {
    const std::size_t errors = diagnostics.errors();
    model::System system;
    system.name = system.node = keys["node"].text();
    const model::Node channels = keys.require("channels", "{vehicle: {interface: can0, dbc: vehicle.dbc}}");
    model::read_channels(channels, system, diagnostics);
    if (diagnostics.errors() != errors) return nullptr;
    std::vector<std::string> senders;
    for (const model::Channel& channel : system.channels) {
        for (std::size_t i = 0; channel.database && i < channel.database->messages.size(); ++i) {
            const std::string& sender = channel.database->messages[i].sender;
            if (std::ranges::count(senders, sender) == 0) senders.push_back(sender);
        }
    }
    if (senders.empty()) {
        channels.error("no channel has a DBC file", "add 'dbc: vehicle.dbc' to one");
    } else if (std::ranges::count(senders, system.node) == 0) {
        keys["node"].error(fmt::format("no message of these DBC files is from '{}'", system.node),
                           suggest(system.node, senders));
    }
    return diagnostics.errors() == errors ? std::make_shared<const model::System>(std::move(system)) : nullptr;
}

void check_restbus_load(const Scenario& scenario, const model::Node& at) {
    const model::System& system = *scenario.system;
    std::vector<double> loads(system.channels.size());
    for (const MessageRef& message : inputs_of(system)) {
        Duration cycle = cycle_of(system, message);
        for (const auto& [other, given] : scenario.cycles) cycle = other.name == message.name ? given : cycle;
        if (cycle == Duration::zero() || message.message->is_long()) continue;
        const Duration takes = wire_time(system.channels[message.channel], model::start_frame(*message.message));
        loads[message.channel] += in_seconds(takes) / in_seconds(cycle);
    }
    for (std::size_t i = 0; i < loads.size(); ++i) {
        if (loads[i] <= 1) continue;
        at.error(fmt::format("the other nodes' messages would need {:.0f} % of '{}'", 100 * loads[i],
                             system.channels[i].name),
                 "give the channel its 'bitrate', or stop messages with 'cycles: {CHANNEL.MESSAGE: 0}'");
    }
}

}  // namespace executor::hil
