#include "tools/model/read_endpoints.hpp"

#include "can/codec/frame_time.hpp"
#include "src/support/text.hpp"
#include "tools/model/read_unsigned.hpp"

namespace executor::model {
namespace {

using can::detail::Access;
using can::detail::IsoTpConfig;
using can::detail::MessageId;

/// So that a service takes no more than a tenth of its bus.
Duration usual_gap(const Endpoint& endpoint, const Channel& channel) {
    using namespace std::chrono_literals;
    if (channel.bitrate == 0) return 2ms;
    const bool extended = std::ranges::any_of(endpoint.sent_ids, &MessageId::extended);
    const can::FrameShape shape{endpoint.fd ? 64U : 8U, extended, endpoint.fd, endpoint.fd};
    const Duration gap = 10 * can::time_of(can::bits_of(shape), channel.bitrate, channel.data_bitrate);
    return std::chrono::ceil<std::chrono::duration<std::int64_t, std::ratio<1, 10'000>>>(gap);
}

void read_addressing(const Mapping& keys, const Node& receive, IsoTpConfig& link) {
    const std::string kind = keys["addressing"].choice();
    if (kind == "extended") {
        link.addressing = IsoTpConfig::Addressing::extended;
        link.address = read_byte(keys.require("address", "0x10")).value_or(0);
        link.peer_address = read_byte(keys.require("peer_address", "0xF1")).value_or(0);
        link.functional_address = read_byte(keys["functional_address"]).value_or(0xFF);
        return;
    }
    for (const char* key : {"address", "peer_address", "functional_address"}) {
        if (keys[key])
            keys[key].error(fmt::format("only 'addressing: extended' has an '{}'", key), "remove one of the two");
    }
    if (kind != "fixed") return;
    link.addressing = IsoTpConfig::Addressing::fixed;
    const auto addresses = [](const MessageId& id) { return static_cast<std::uint16_t>(id.id); };
    if (!link.receive.extended || !link.transmit.extended ||
        std::rotl(addresses(link.receive), 8) != addresses(link.transmit)) {
        receive.error("with fixed addressing, the two ids have 29 bits and end in the same two addresses, swapped",
                      "write them as 0x18DA10F1 and 0x18DAF110");
    }
    // Any priority; and a server, any tester.
    link.receive.mask = keys["request"] ? 0x03FF'FF00U : 0x03FF'FFFFU;
    if (link.functional) link.functional->mask = link.receive.mask;
    if (keys["request"]) link.transmit.mask = 0x1FFF'00FFU;
}

const Named* other_user_of(const Endpoint& endpoint, const System& system) {
    std::vector<MessageId> own = endpoint.ids;
    own.insert(own.end(), endpoint.sent_ids.begin(), endpoint.sent_ids.end());
    const auto meets = [](const auto& ours, const auto& theirs) {
        return std::ranges::find_first_of(ours, theirs, overlap) != ours.end();
    };
    // A task may listen to what a service receives, so only senders clash.
    for (const Output& output : system.channels[endpoint.channel].outputs) {
        const Edge& edge = system.edges[output.edge];
        if (!edge.messages.empty() && meets(own, std::array{edge.sent_id()})) return &edge;
    }
    for (const Input& input : system.channels[endpoint.channel].inputs) {
        const Edge& edge = system.edges[input.edge];
        for (const can::dbc::Message* message : edge.messages) {
            if (meets(endpoint.sent_ids, std::array{MessageId{message->id, message->extended}})) return &edge;
        }
    }
    for (const Route& route : system.routes) {
        if (route.to == endpoint.channel && route.ids[0].mask != 0 && meets(endpoint.sent_ids, route.sent_ids))
            return &route;
    }
    for (const Endpoint& other : system.endpoints) {
        if (other.channel == endpoint.channel && (&other < &endpoint || other.is_j1939) &&
            (meets(own, other.sent_ids) || meets(own, other.ids)))
            return &other;
    }
    return nullptr;
}

/// A key for UDS is of no use if XCP needs none.
void check_xcp_rights(const System& system, Diagnostics& diagnostics) {
    using enum Access::Needs;
    using Kind = can::detail::DataConfig::Kind;
    const std::optional<Xcp>& xcp = system.services.xcp;
    for (const Data& data : xcp ? std::span{system.services.data} : std::span<const Data>{}) {
        const can::detail::DataConfig& config = data.config;
        const auto is_it = [&](const auto& each) {
            return each.task == config.parameter.task && each.parameter == config.parameter.parameter;
        };
        const bool reaches_it =
            config.kind == Kind::parameter
                ? std::ranges::any_of(xcp->parameters, is_it)
                : config.kind == Kind::field &&
                      std::ranges::count(xcp->events, config.topic, &can::detail::XcpEvent::topic) > 0;
        if (reaches_it && config.read.needs == unlocked)
            diagnostics.warning(data.location, {fmt::format("XCP reads {} with no key", data.name),
                                                "remove 'xcp' from the vehicle's variant"});
        if (reaches_it && config.write.needs == unlocked && xcp->config.calibrate.needs == nothing)
            diagnostics.warning(data.location,
                                {fmt::format("XCP writes {} with no key", data.name), "write 'calibrate: unlocked'"});
    }
}

}  // namespace

std::optional<std::uint8_t> read_byte(const Node& node, std::uint8_t highest) {
    const auto value = read_unsigned(node, 0, highest);
    return value ? std::optional{static_cast<std::uint8_t>(*value)} : std::nullopt;
}

MessageId read_one_id(const Node& node) {
    std::vector<MessageId> ids;
    if (node) read_id_range(node, ids);
    if (ids.size() > 1 || (ids.size() == 1 && ids[0].mask != can::max_extended_id))
        node.error("this is a range", "give one id");
    return ids.empty() ? MessageId{} : ids[0];
}

Access read_access(const Node& node, Access::Needs usual, const System& system) {
    using enum Access::Needs;
    std::optional<Mapping> keys;
    if (node.is_mapping()) keys.emplace(node, "this access", all_keys().access);
    if (keys && !(*keys)["in_modes"]) static_cast<void>(keys->require("needs", "unlocked"));
    const Node needs = keys ? (*keys)["needs"] : node;
    constexpr std::array meanings{nothing, extended, unlocked, never, nothing, never};
    const auto index = needs.index_in({"always", "extended", "unlocked", "never", "true", "false"});
    const Access access{index ? meanings[*index] : (keys && usual == never ? nothing : usual),
                        keys ? read_mode_set((*keys)["in_modes"], system) : every_mode};
    if (access.needs == unlocked && !system.services.unlock)
        needs.error("nothing can unlock this system", "add 'unlock: {function: my::key_for_seed}' to 'diagnostics'");
    return access;
}

IsoTpConfig read_link(const Mapping& keys, const char* receive, const char* transmit, Endpoint& endpoint) {
    IsoTpConfig link{.receive = read_one_id(keys.require(receive, "0x7E0")),
                     .transmit = read_one_id(keys.require(transmit, "0x7E8")),
                     .fd = keys["fd"].boolean(false),
                     .padding = read_byte(keys["padding"]),
                     .block_size = static_cast<std::uint8_t>(keys["block_size"].integer(0)),
                     .separation = keys["separation"].duration_or_zero()};
    if (keys["functional"]) link.functional = read_one_id(keys["functional"]);
    link.n_bs = keys["n_bs"].duration(link.n_bs);
    link.n_cr = keys["n_cr"].duration(link.n_cr);
    link.size = static_cast<std::size_t>(keys["size"].integer(static_cast<std::int64_t>(link.size)));
    if (link.separation > std::chrono::milliseconds{127})
        keys["separation"].error("flow control cannot ask for that", "give at most 127ms");
    read_addressing(keys, keys[receive], link);
    endpoint.ids = {link.receive};
    if (link.functional) endpoint.ids.push_back(*link.functional);
    endpoint.sent_ids = {link.transmit};
    if (link.functional && link.addressing != IsoTpConfig::Addressing::extended &&
        overlap(*link.functional, link.receive))
        keys["functional"].error("this is the id of physical requests too", "give another, such as 0x7DF");
    return link;
}

std::size_t add_endpoint(Endpoint endpoint, const Mapping& keys, const Channel& channel, System& system) {
    endpoint.fd = keys["fd"].boolean(false);
    endpoint.min_gap = keys["min_gap"].duration(usual_gap(endpoint, channel));
    endpoint.max_age = keys["n_as"].duration(endpoint.max_age);
    if (endpoint.min_gap < std::chrono::microseconds{100} || endpoint.min_gap > std::chrono::milliseconds{200})
        keys["min_gap"].error("no peer expects frames at that pace", "give from 100us to 200ms");
    system.endpoints.push_back(std::move(endpoint));
    return system.endpoints.size() - 1;
}

can::detail::PortConfig add_port(const Entry& entry, const Mapping& keys, const std::string& owner,
                                 std::size_t endpoint, std::array<PortType, 2> types, std::size_t usual_size,
                                 System& system) {
    const std::string name = owner + "." + entry.identifier();
    if (index_named(system.edges, name))
        entry.key.error(fmt::format("the name '{}' is taken", name), "rename the port");
    const can::detail::PortConfig port{
        system.edges.size(), system.edges.size() + 1,
        static_cast<std::size_t>(keys["size"].integer(static_cast<std::int64_t>(usual_size))), !types[0].tag.empty()};
    for (const PortType& type : types) {
        Edge edge{{name, entry.key.location()}};
        edge.depth = static_cast<std::size_t>(keys["depth"].integer(static_cast<std::int64_t>(edge.depth)));
        edge.type = add_message_type(entry.key, type, port.size, system);
        edge.channel = system.endpoints[endpoint].channel;
        edge.endpoint = endpoint;
        system.edges.push_back(std::move(edge));
    }
    system.edges.back().service_queues = {system.edges.back().depth};
    return port;
}

void check_endpoints(const System& system, Diagnostics& diagnostics) {
    check_xcp_rights(system, diagnostics);
    for (const Endpoint& endpoint : system.endpoints) {
        const Channel& channel = system.channels[endpoint.channel];
        if (channel.listen_only && !endpoint.sent_ids.empty()) {
            diagnostics.error(endpoint.location, {fmt::format("channel '{}' is listen_only, so '{}' cannot answer",
                                                              channel.name, endpoint.name),
                                                  "remove 'listen_only'"});
        }
        if (endpoint.is_j1939) continue;
        const bool echoes = std::ranges::find_first_of(endpoint.ids, endpoint.sent_ids, overlap) != endpoint.ids.end();
        if (const Named* other = echoes ? &endpoint : other_user_of(endpoint, system)) {
            diagnostics.error(endpoint.location, {fmt::format("'{}' has an id that '{}' (line {}) uses too",
                                                              endpoint.name, other->name, other->location.line),
                                                  "an id has one meaning and one sender on a bus"});
        }
    }
}

}  // namespace executor::model
