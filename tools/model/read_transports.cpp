#include "can/transport/j1939.hpp"
#include "src/support/text.hpp"
#include "tools/model/read_endpoints.hpp"
#include "tools/model/read_unsigned.hpp"

namespace executor::model {
namespace {

namespace j1939 = can::j1939;

/// With any priority and addresses.
can::detail::MessageId id_of_pgn(std::uint32_t pgn) {
    return {j1939::Heading{pgn, 0, 0}.id(), true, j1939::is_directed(pgn) ? 0x03FF'0000U : 0x03FF'FF00U};
}

void read_j1939_port(const Entry& entry, const Channel& channel, J1939Node& node, System& system) {
    const Mapping keys{entry.value, fmt::format("port '{}'", entry.name), all_keys().j1939_port};
    const std::uint32_t pgn = read_unsigned(keys["pgn"], 0, 0x3'FFFF).value_or(0);
    if (j1939::is_directed(pgn) && can::byte_of(pgn) != 0)
        keys["pgn"].error("a PGN that names a destination ends in 00", fmt::format("write 0x{:X}", pgn & ~0xFFU));
    const bool is_own =
        pgn == j1939::data_transfer || pgn == j1939::connection_management || pgn == j1939::address_claimed;
    if (is_own || std::ranges::count(node.ports, pgn, &can::detail::J1939Port::pgn) > 0)
        keys["pgn"].error("the node itself, or another port, has this PGN", "give another");
    constexpr PortType type{"J1939Message", "address"};
    node.ports.push_back(
        {pgn, add_port(entry, keys, channel.name, node.config.endpoint, {type, type}, j1939::longest_message, system)});
    Endpoint& endpoint = system.endpoints[node.config.endpoint];
    endpoint.ids.push_back(id_of_pgn(pgn));
    endpoint.sent_ids.push_back(id_of_pgn(pgn));
}

/// A broadcast that takes longer than its period would never catch up.
void check_broadcasts(const Node& at, const Channel& channel, const System& system) {
    double share = 0;
    for (const Output& output : channel.outputs) {
        const Edge& edge = system.edges[output.edge];
        if (!edge.is_long() || output.on_write || output.period == Duration::zero()) continue;
        if (j1939::destination_of(edge.messages[0]->id) != j1939::global_address) continue;
        share += std::chrono::duration<double>{j1939::broadcast_gap} * j1939::packets_for(edge.messages[0]->length) /
                 output.period;
        if (share < 1) continue;
        return at.error(
            fmt::format("'{}' and the long messages before it cannot all be broadcast in their periods", edge.name),
            "J1939 allows 7 bytes every 50 ms; give it a longer 'period'");
    }
}

void read_j1939_node(const Node& at, const Mapping& keys, const Channel& channel, System& system) {
    const auto is_long = [&](const auto& message) { return system.edges[message.edge].is_long(); };
    const bool sends_long = std::ranges::any_of(channel.outputs, is_long);
    if (!channel.node.address && !sends_long && std::ranges::none_of(channel.inputs, is_long)) return;
    Endpoint endpoint{{channel.name + ".j1939", at.location()}, system.channels.size()};
    endpoint.is_j1939 = true;
    endpoint.ids = {id_of_pgn(j1939::connection_management), id_of_pgn(j1939::data_transfer)};
    if (channel.node.address || sends_long) endpoint.sent_ids = endpoint.ids;
    J1939Node node{channel.node};
    node.config.sends_dm1 = keys["dm1"].boolean(false);
    if (channel.node.address) {
        endpoint.ids.insert(endpoint.ids.end(), {id_of_pgn(j1939::request), id_of_pgn(j1939::address_claimed)});
        for (const std::uint32_t pgn :
             {j1939::address_claimed, j1939::acknowledgement, j1939::active_faults, j1939::earlier_faults})
            endpoint.sent_ids.push_back(id_of_pgn(pgn));
        // As answers to requests.
        for (const Output& output : channel.outputs) {
            for (const can::dbc::Message* message : system.edges[output.edge].messages) {
                if (message->j1939)
                    endpoint.sent_ids.push_back({message->id, true, id_of_pgn(j1939::pgn_of(message->id)).mask});
            }
        }
    }
    node.config.endpoint = add_endpoint(std::move(endpoint), keys, channel, system);
    for (const Entry& entry : keys["ports"].entries()) read_j1939_port(entry, channel, node, system);
    check_broadcasts(at, channel, system);
    system.services.j1939.push_back(std::move(node));
}

}  // namespace

void read_j1939_address(const Mapping& j1939, Channel& channel) {
    constexpr std::uint8_t highest = j1939::null_address - 1;
    can::detail::J1939Config& node = channel.node;
    node.address = read_byte(j1939.require("address", "0x80"), highest);
    if (const Node name = j1939["name"]) {
        node.name = can::dbc::parse_bits(name.text("0"));
        if (!node.name) name.error("this is no NAME", "give its 64 bits, as in 0x8000000000001234");
    }
    node.last_address = read_byte(j1939["last_address"], highest).value_or(node.address.value_or(0));
    if (j1939["last_address"] && (node.name.value_or(0) >> 63U == 0 || node.last_address < node.address)) {
        j1939["last_address"].error(
            "a node moves only upward, and only if the highest bit of its 'name' says that it can",
            "set that bit, and give an address above 'address'");
    }
}

void read_addresses(const Mapping& keys, const Channel& channel, bool is_transmitted, can::dbc::Message& message) {
    for (const char* key : {"source_address", "destination_address"}) {
        if (message.j1939 || !keys[key]) continue;
        return keys[key].error(
            fmt::format("'{}' is not a J1939 message", message.name),
            fmt::format("remove '{}', or give the message the VFrameFormat J1939PG in the DBC", key));
    }
    if (!message.j1939) return;
    const auto stated = read_byte(keys["source_address"]);
    if (const auto source = stated || !is_transmitted ? stated : channel.node.address) {
        message.id = (message.id & ~0xFFU) | *source;
        message.id_mask |= 0xFFU;
    }
    const Node destination = keys["destination_address"];
    if (destination && !j1939::is_directed(j1939::pgn_of(message.id)))
        return destination.error(fmt::format("the id of '{}' has no room for a destination", message.name),
                                 "remove this; only PGNs below 0xF000 have one");
    if (const auto address = is_transmitted ? read_byte(destination) : std::nullopt)
        message.id = (message.id & ~0xFF00U) | std::uint32_t{*address} << 8U;
    // The input then judges it, since a frame to all counts too.
    if (destination && !is_transmitted) message.id_mask &= ~0xFF00U;
}

void read_destination(const Mapping& keys, const Channel& channel, const Edge& edge, Input& input,
                      Diagnostics& diagnostics) {
    const Node node = keys["destination_address"];
    if (edge.messages.empty() || !edge.messages[0]->j1939 || node.text() == "any") return;
    const can::dbc::Message& message = *edge.messages[0];
    // Messages that the DBC tells apart by their destinations keep those.
    if (!j1939::is_directed(j1939::pgn_of(message.id)) || (message.id_mask & 0xFF00U) != 0) return;
    input.destination = node ? read_byte(node) : channel.node.address;
    input.follows_address = !node && channel.node.name;
    if (node || input.destination) return;
    diagnostics.warning(edge.location,
                        {fmt::format("'{}' is taken even when it is meant for another node", edge.name),
                         "give it this node's 'destination_address', or 'any'; or give the channel a 'j1939' address"});
}

void read_on_request(const Mapping& keys, const can::dbc::Message& message, const Channel& channel, Output& output) {
    output.on_request = true;
    if (!message.j1939 || !channel.node.address || can::byte_of(message.id) != channel.node.address) {
        keys["send"].error("only a J1939 message from its channel's own address can be asked for",
                           "give the channel 'j1939: {address: 0x80}', and remove any 'source_address'");
    }
    for (const char* key : {"period", "offset", "min_gap", "deadline"}) {
        if (keys[key])
            keys[key].error(fmt::format("a message that is sent on request has no '{}'", key),
                            "remove it; a cyclic one can be asked for too");
    }
}

void read_transports(const Node& isotp, const Node& j1939, const Mapping& j1939_keys, Channel& channel,
                     System& system) {
    for (const Entry& entry : isotp.entries()) {
        const Mapping keys{entry.value, fmt::format("connection '{}'", entry.name), all_keys().connection};
        if (entry.name == "j1939") entry.key.error("this name is that of a J1939 node", "rename the connection");
        Endpoint endpoint{{channel.name + "." + entry.name, entry.key.location()}, system.channels.size()};
        const can::detail::IsoTpConfig link = read_link(keys, "receive", "transmit", endpoint);
        const std::size_t index = add_endpoint(std::move(endpoint), keys, channel, system);
        system.services.connections.push_back(
            {index, link, add_port(entry, keys, channel.name, index, {}, link.size, system)});
    }
    read_j1939_node(j1939, j1939_keys, channel, system);
}

}  // namespace executor::model
