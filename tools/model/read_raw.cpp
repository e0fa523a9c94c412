#include <fmt/core.h>

#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

using can::detail::MessageId;

constexpr std::size_t usual_raw_queue = 16;

/// The made-up message has the lowest id and the longest frame, for the analysis.
Edge raw_edge(const Entry& entry, Edge::Kind kind, std::vector<MessageId> ids, bool fd, Duration period,
              Channel& channel, const System& system) {
    const MessageId first = std::ranges::min(ids);
    const auto& message = channel.raw_messages.emplace_back(
        std::make_shared<const can::dbc::Message>(can::dbc::Message{.name = entry.name,
                                                                    .id = first.id,
                                                                    .extended = first.extended,
                                                                    .fd = fd,
                                                                    .length = fd ? 64U : 8U,
                                                                    .cycle_time = period}));
    Edge edge{{channel.name + "." + entry.name, entry.key.location()}, kind};
    edge.channel = system.channels.size();
    edge.messages = {message.get()};
    edge.raw_ids = std::move(ids);
    return edge;
}

/// A frame goes to one raw port at most, and an id has one sender.
void check_ids(const Node& node, const Edge& port, const System& system) {
    for (const Edge& other : system.edges) {
        if (other.channel != port.channel) continue;
        std::vector<MessageId> ids = other.raw_ids;
        for (const can::dbc::Message* message : other.messages)
            ids.push_back({message->id, message->extended, message->id_mask});
        if (std::ranges::find_first_of(ids, port.raw_ids, overlap) == ids.end()) continue;
        return node.error(fmt::format("'{}' (line {}) has one of these ids", other.name, other.location.line),
                          "an id has one meaning and one sender on a bus");
    }
}

void read_raw_port(const Entry& entry, Channel& channel, System& system) {
    const Mapping keys{entry.value, fmt::format("raw port '{}'", entry.identifier()), all_keys().raw};
    if (index_named(system.edges, channel.name + "." + entry.name))
        return entry.key.error(fmt::format("the name '{}' is taken by a message", entry.name), "rename the port");
    if (!keys["receive"] && !keys["transmit"] && !keys.has_unknown_key())
        entry.key.error("a raw port needs 'receive' or 'transmit'", "write {receive: 0x7A0, transmit: 0x7A8}");
    const bool fd = keys["fd"].boolean(false);
    std::vector<MessageId> received;
    for (const Node& item : keys["receive"].items()) read_id_range(item, received);
    if (!received.empty()) {
        Edge edge = raw_edge(entry, Edge::Kind::received, received, fd, keys["period"].period(), channel, system);
        edge.depth = static_cast<std::size_t>(keys["queue"].integer(usual_raw_queue));
        check_ids(keys["receive"], edge, system);
        channel.inputs.push_back({system.edges.size()});
        system.edges.push_back(std::move(edge));
    }
    std::vector<MessageId> sent;
    if (keys["transmit"]) read_id_range(keys["transmit"], sent);
    if (sent.empty()) return;
    if (sent.size() > 1)
        keys["transmit"].error("this range is not aligned", "give one such as 0x7A8..0x7AF, or use two ports");
    if (channel.listen_only)
        keys["transmit"].error(fmt::format("channel '{}' is listen_only", channel.name), "remove one of the two");
    Edge edge = raw_edge(entry, Edge::Kind::transmitted, sent, fd, {}, channel, system);
    read_queue(keys, edge, usual_raw_queue);
    check_ids(keys["transmit"], edge, system);
    channel.outputs.push_back(
        {.edge = system.edges.size(), .on_write = true, .modes = read_mode_set(keys["in_modes"], system)});
    system.edges.push_back(std::move(edge));
}

}  // namespace

void read_queue(const Mapping& keys, Edge& edge, std::size_t usual) {
    const std::int64_t queue = keys["queue"].integer(static_cast<std::int64_t>(usual));
    if (queue == 0 && keys["burst"]) keys["burst"].error("only a queued message has a 'burst'", "add 'queue: 16'");
    if (queue == 0) return;
    edge.depth = static_cast<std::size_t>(queue);
    edge.burst = static_cast<std::uint32_t>(keys["burst"].integer(queue));
}

void read_raw_ports(const Node& node, Channel& channel, System& system) {
    for (const Entry& entry : node.entries()) read_raw_port(entry, channel, system);
}

}  // namespace executor::model
