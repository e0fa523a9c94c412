#include "can/service/parameter_bytes.hpp"
#include "src/support/text.hpp"
#include "tools/model/fields.hpp"
#include "tools/model/read_endpoints.hpp"
#include "tools/model/read_unsigned.hpp"

namespace executor::model {
namespace {

using Needs = can::detail::Access::Needs;

void read_unlock(const Node& node, System& system) {
    if (!node) return;
    const Mapping keys{node, "'unlock'", all_keys().unlock};
    Unlock& unlock = system.services.unlock.emplace(Unlock{keys["function"].text()});
    if (unlock.function.starts_with("::")) unlock.function.erase(0, 2);
    if (!unlock.function.empty() && (unlock.function.size() > 500 || !is_qualified_name(unlock.function)))
        keys["function"].error("this is not the name of a C++ function", "write it as in my::key_for_seed");
    unlock.attempts = static_cast<unsigned>(keys["attempts"].integer(unlock.attempts));
    unlock.delay = keys["delay"].duration(unlock.delay);
}

void read_routine(const Entry& entry, std::size_t endpoint, System& system) {
    constexpr std::size_t usual_size = 64;
    const Mapping keys{entry.value, fmt::format("routine '{}'", entry.name), all_keys().routine};
    const auto id = static_cast<std::uint16_t>(read_unsigned(keys["id"], 0, 0xFFFF).value_or(0));
    for (const Routine& other : system.services.routines) {
        if (other.config.id == id)
            keys["id"].error(fmt::format("routine '{}' has this id too", other.name), "give each its own");
    }
    const std::array<PortType, 2> types{{{"RoutineRequest", "action"}, {"RoutineResult", "refusal"}}};
    system.services.routines.push_back(
        {{entry.name, entry.key.location()},
         {id, add_port(entry, keys, "diagnostics", endpoint, types, usual_size, system),
          read_access(keys["access"], Needs::extended, system), keys["within"].duration(std::chrono::seconds{5})}});
}

void read_uds_times(const Mapping& keys, can::detail::UdsConfig& uds, const Endpoint& endpoint) {
    using namespace std::chrono_literals;
    uds.p2 = keys["p2"].duration(std::max(uds.p2, 4 * endpoint.min_gap));
    uds.p2_star = keys["p2_star"].duration(std::max(uds.p2_star, uds.p2));
    uds.s3 = keys["session_timeout"].duration(uds.s3);
    if (uds.p2 < 2 * endpoint.min_gap || uds.p2 < 1ms || uds.p2 > 65'535ms)
        keys["p2"].error("no response can be promised in that time", "give from twice 'min_gap' to 65s");
    if (uds.p2_star < std::max<Duration>(uds.p2, 10ms) || uds.p2_star > 655s)
        keys["p2_star"].error("no response can be promised in that time", "give from 'p2' and 10ms to 655s");
}

void read_measured(const Node& item, Xcp& xcp, System& system) {
    constexpr std::size_t most_events = 64;
    const auto topic = find_shared_topic(system, item.text());
    if (!topic) return item.error(topic.error().message, topic.error().hint);
    Edge& edge = system.edges[*topic];
    if (std::ranges::count(xcp.events, *topic, &can::detail::XcpEvent::topic) > 0 || xcp.events.size() == most_events)
        return item.error(fmt::format("'{}' is listed twice, or after {} others", edge.name, most_events), "remove it");
    if (edge.type < system.types.size() && system.types[edge.type].size >= can::detail::xcp_block)
        return item.error(fmt::format("'{}' is too large to measure", edge.name), "write a topic of less than 128 KiB");
    edge.service_queues.push_back(can::detail::xcp_depth);
    const Task* const writer = edge.writer ? &system.tasks[*edge.writer] : nullptr;
    xcp.events.push_back({*topic, writer != nullptr && writer->trigger_count == 0 ? writer->period : Duration{}});
}

}  // namespace

void read_uds(const Mapping& diagnostics, System& system) {
    read_unlock(diagnostics["unlock"], system);
    const auto channel = diagnostics["channel"].index_in(names_of(system.channels));
    if (!channel) {
        for (const char* key : {"request", "response", "routines"}) {
            if (diagnostics[key]) return static_cast<void>(diagnostics.require("channel", "vehicle"));
        }
        return;
    }
    Endpoint endpoint{{"diagnostics", diagnostics["channel"].location()}, *channel};
    can::detail::UdsConfig uds{.link = read_link(diagnostics, "request", "response", endpoint)};
    uds.endpoint = add_endpoint(std::move(endpoint), diagnostics, system.channels[*channel], system);
    read_uds_times(diagnostics, uds, system.endpoints[uds.endpoint]);
    uds.clear = read_access(diagnostics["clear"], uds.clear.needs, system);
    uds.switch_off = read_access(diagnostics["switch_off"], uds.switch_off.needs, system);
    uds.communication = read_access(diagnostics["communication_control"], uds.communication.needs, system);
    uds.restart = read_access(diagnostics["restart"], uds.restart.needs, system);
    for (const Entry& entry : diagnostics["routines"].entries()) read_routine(entry, uds.endpoint, system);
    system.services.uds = uds;
}

void read_xcp(const Node& node, System& system) {
    if (!node) return;
    const Mapping keys{node, "'xcp'", all_keys().xcp};
    const auto channel = keys["channel"].index_in(names_of(system.channels));
    if (!channel) return;
    Xcp xcp{{.response = read_one_id(keys["response"]),
             .fd = keys["fd"].boolean(false),
             .padding = read_byte(keys["padding"]),
             .calibrate = read_access(keys["calibrate"], Needs::never, system)}};
    if (xcp.config.calibrate.needs == Needs::extended)
        keys["calibrate"].error("XCP has no sessions", "write true or unlocked");
    const Endpoint endpoint{{"xcp", node.location()}, *channel, {read_one_id(keys["command"])}, {xcp.config.response}};
    xcp.config.endpoint = add_endpoint(endpoint, keys, system.channels[*channel], system);
    for (const Node& item : keys["measure"].items()) read_measured(item, xcp, system);
    for (std::size_t task = 0; task < system.tasks.size(); ++task) {
        const std::vector<Parameter>& parameters = system.tasks[task].parameters;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (parameters[i].rules.is_live && can::layout_of(parameters[i].initial.value).count > 0)
                xcp.parameters.push_back({task, i});
        }
    }
    if (xcp.config.calibrate.needs != Needs::never && xcp.parameters.empty())
        keys["calibrate"].error("there is nothing to calibrate", "give a parameter 'live: true', or remove this");
    system.services.xcp = std::move(xcp);
}

}  // namespace executor::model
