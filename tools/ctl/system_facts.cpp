#include <fmt/core.h>

#include "tools/ctl/stats.hpp"
#include "tools/ctl/system_file.hpp"

namespace executor::ctl {

Result<BusFacts> read_system_facts(const std::string& system_file) {
    const auto system = load_system_file(system_file);
    EXECUTOR_TRY(system);
    BusFacts facts;
    for (const model::Channel& channel : system->channels) {
        if (channel.database) facts.buses.push_back({channel.interface, {}, can::dbc::Decoder{{*channel.database}}});
        if (channel.bitrate != 0)
            facts.bitrates.push_back(
                {channel.interface, channel.bitrate, std::max(channel.bitrate, channel.data_bitrate)});
        const auto declare = [&](std::size_t edge, std::size_t message, const model::Protection& protection) {
            facts.protections[{channel.interface, system->edges[edge].messages[message]->name}] = protection.config;
        };
        for (const model::Input& input : channel.inputs) {
            for (std::size_t i = 0; i < input.protections.size(); ++i) declare(input.edge, i, input.protections[i]);
        }
        for (const model::Output& output : channel.outputs) {
            if (output.protection) declare(output.edge, 0, *output.protection);
        }
    }
    facts.buses.push_back({"", {}, can::dbc::Decoder{{}}});
    return facts;
}

}  // namespace executor::ctl
