#include "tools/analysis/traffic.hpp"

#include <algorithm>

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using can::dbc::Message;

std::uint32_t key_of(const Message& message) { return can::arbitration_key(message.id, message.extended); }

bool is_among(const std::vector<can::detail::MessageId>& ids, const Message& message) {
    const can::Frame frame{.id = message.id, .extended = message.extended};
    return std::ranges::any_of(ids, [&](const auto& id) { return id.matches(frame); });
}

/// Of frames that keep their order, with any of those ids.
Flow flow_with(const std::vector<can::detail::MessageId>& ids, std::size_t channel) {
    Flow flow{.first_key = UINT32_MAX, .is_ours = true, .channel = channel, .is_queued = true};
    for (const auto& [id, extended, mask] : ids) {
        const std::uint32_t last = (id | ~mask) & (extended ? can::max_extended_id : can::max_standard_id);
        flow.first_key = std::min(flow.first_key, can::arbitration_key(id, extended));
        flow.last_key = std::max(flow.last_key, can::arbitration_key(last, extended));
    }
    return flow;
}

bool can_be_sent(const Message& message) { return message.id <= can::max_extended_id && message.length <= 64; }

}  // namespace

Traffic::Traffic(const model::System& system) : system_{system} {
    for (const model::Channel& channel : system.channels) {
        const auto known = std::ranges::find(buses_, channel.interface, &Bus::interface);
        bus_of_channel_.push_back(static_cast<std::size_t>(known - buses_.begin()));
        Bus& bus = known != buses_.end() ? *known : buses_.emplace_back(Bus{channel.name, channel.interface});
        bus.wire.bitrate = std::max(bus.wire.bitrate, channel.bitrate);
        bus.wire.data_bitrate = std::max(bus.wire.data_bitrate, channel.data_bitrate);
        bus.is_recorded = bus.is_recorded || channel.unlisted;
        const auto& [every, burst] = channel.bus_errors;
        const Arrivals errors = Arrivals::every(every).delayed((burst - 1) * every);
        if (errors.per_second() > bus.wire.errors.per_second()) bus.wire.errors = errors;
    }
    for (std::size_t i = 0; i < system.channels.size(); ++i) {
        for (const model::Output& output : system.channels[i].outputs)
            add_message(i, *system.edges[output.edge].messages[0], &output);
    }
    for (std::size_t i = 0; i < system.channels.size(); ++i) {
        for (const model::Input& input : system.channels[i].inputs) {
            for (const Message* message : system.edges[input.edge].messages) add_message(i, *message, nullptr);
        }
        if (system.channels[i].database) add_others(i, system.channels[i].database->messages);
        if (system.channels[i].unlisted) add_others(i, *system.channels[i].unlisted);
    }
    for (std::size_t i = 0; i < system.channels.size(); ++i) add_others(i, system.channels[i].known_elsewhere);
    for (std::size_t i = 0; i < system.channels.size(); ++i) add_remote(i);
    for (const model::Route& route : system.routes) add_route(route);
    for (const model::Endpoint& endpoint : system.endpoints) add_endpoint(endpoint);
    for (std::size_t i = 0; i < system.channels.size(); ++i) find_shortest_frame(i);
}

void Traffic::add_others(std::size_t channel, const std::vector<Message>& messages) {
    for (const Message& message : messages) {
        const auto sends_it = [&](const model::Route& route) {
            return route.to == channel && route.ids[0].mask != 0 && is_among(route.sent_ids, message);
        };
        if (can_be_sent(message) && std::ranges::none_of(system_.routes, sends_it))
            add_message(channel, message, nullptr);
    }
}

void Traffic::add_remote(std::size_t channel) {
    Bus& bus = buses_[bus_of_channel_[channel]];
    for (const model::RemoteFlow& remote : system_.channels[channel].remote) {
        Arrivals arrivals;
        for (const auto& [period, jitter, count] : remote.streams) arrivals.streams.push_back({period, jitter, count});
        const auto known = flow_by_key_.find({bus_of_channel_[channel], remote.key});
        if (known == flow_by_key_.end() || bus.flows[known->second].is_ours || bus.senders[known->second].is_remote) {
            bus.flows.push_back({remote.key, remote.key, remote.time, false, arrivals, channel});
            bus.senders.push_back({{"another board"}, channel});
        } else if (arrivals.is_known()) {
            Flow& flow = bus.flows[known->second];
            flow.can_pause = remote.can_pause && !flow.arrivals.is_known();  // a stated period is a promise
            flow.arrivals = arrivals;
            flow.time = std::max(flow.time, remote.time);
            bus.senders[known->second].is_remote = true;
        }
    }
}

void Traffic::find_shortest_frame(std::size_t channel) {
    Duration shortest = unbounded;
    for (const model::Input& input : system_.channels[channel].inputs) {
        for (const Message* message : system_.edges[input.edge].messages)
            shortest = std::min(shortest, flow_of(channel, *message).time);
    }
    const auto reads_it = [&](const model::Route& route) { return route.from == channel; };
    for (const Flow& flow :
         std::ranges::any_of(system_.routes, reads_it) ? bus_of(channel).flows : std::span<const Flow>{})
        shortest = std::min(shortest, flow.time);
    shortest_frames_.push_back(shortest < unbounded ? without_stuffing(shortest) : 0ns);
}

void Traffic::add_message(std::size_t channel, const Message& message, const model::Output* output) {
    Bus& bus = buses_[bus_of_channel_[channel]];
    const auto [known, is_new] =
        flow_by_key_.emplace(std::pair{bus_of_channel_[channel], key_of(message)}, bus.flows.size());
    if (!is_new) {
        // Another system's file may know its rate.
        Flow& flow = bus.flows[known->second];
        if (!flow.is_ours && !flow.arrivals.is_known()) flow.arrivals = Arrivals::every(message.cycle_time);
        return;
    }
    // The other frames of a long message are among its endpoint's.
    const FrameShape shape{message.is_long() ? 8 : message.length, message.extended, message.fd,
                           message.bit_rate_switch};
    bus.flows.push_back({key_of(message), key_of(message), bus.wire.bitrate != 0 ? frame_time(shape, bus.wire) : 0ns,
                         output != nullptr, Arrivals::every(output != nullptr ? 0ns : message.cycle_time), channel});
    if (output != nullptr) {
        const auto [id, extended, mask] = system_.edges[output->edge].sent_id();
        bus.flows.back().last_key = can::arbitration_key(id | (~mask & can::max_extended_id), extended);
        bus.flows.back().is_queued = system_.edges[output->edge].burst > 0;
    }
    const model::Channel& owner = system_.channels[channel];
    bus.senders.push_back(
        {{owner.name + "." + message.name, output != nullptr ? system_.edges[output->edge].location : owner.location},
         channel,
         &message,
         output});
}

void Traffic::add_route(const model::Route& route) {
    Bus& bus = buses_[bus_of_channel_[route.to]];
    Flow flow = flow_with(route.sent_ids, route.to);
    if (bus.wire.bitrate != 0) {
        const bool extended = std::ranges::any_of(route.sent_ids, &can::detail::MessageId::extended);
        for (const Sender& source : bus_of(route.from).senders) {
            const Message* message = source.message;
            if (message == nullptr || source.channel != route.from || !is_among(route.ids, *message)) continue;
            flow.time = std::max(
                flow.time, frame_time({message->length, extended, message->fd, message->bit_rate_switch}, bus.wire));
        }
        const bool fd = bus.wire.data_bitrate != 0 && bus_of(route.from).wire.data_bitrate != 0;
        if (flow.time == 0ns) flow.time = frame_time({fd ? 64U : 8U, extended, fd, fd}, bus.wire);
        flow.least_time = frame_time({0}, bus.wire);
    }
    bus.flows.push_back(flow);
    bus.senders.push_back({route, route.to, nullptr, nullptr, &route});
}

void Traffic::add_endpoint(const model::Endpoint& endpoint) {
    Bus& bus = buses_[bus_of_channel_[endpoint.channel]];
    for (const auto* ids : {&endpoint.sent_ids, &endpoint.ids}) {
        if (ids->empty()) continue;
        Flow flow = flow_with(*ids, endpoint.channel);
        flow.is_ours = flow.is_queued = ids == &endpoint.sent_ids;
        if (!flow.is_ours) flow.last_key = flow.first_key;
        flow.arrivals = Arrivals::every(endpoint.min_gap);
        if (bus.wire.bitrate != 0) {
            const bool extended = std::ranges::any_of(*ids, &can::detail::MessageId::extended);
            flow.time = frame_time({endpoint.fd ? 64U : 8U, extended, endpoint.fd, endpoint.fd}, bus.wire);
            flow.least_time = frame_time({1, false, endpoint.fd, endpoint.fd}, bus.wire);
        }
        bus.flows.push_back(flow);
        bus.senders.push_back({endpoint, endpoint.channel, nullptr, nullptr, nullptr, &endpoint});
    }
}

std::size_t Traffic::index_of(std::size_t channel, const Message& message) const {
    return flow_by_key_.at({bus_of_channel_[channel], key_of(message)});
}

Arrivals Traffic::on_arrival(const Flow& flow) {
    return flow.arrivals.delayed(plus(flow.wait(), flow.time - without_stuffing(flow.time)));
}

Arrivals Traffic::offered_to(const model::Route& route) const {
    const Bus& source = bus_of(route.from);
    Arrivals offered;
    for (std::size_t i = 0; i < source.flows.size(); ++i) {
        const Sender& sender = source.senders[i];
        const bool is_own = source.flows[i].is_ours && sender.channel == route.from;
        if (sender.message != nullptr && !is_own && is_among(route.ids, *sender.message))
            offered.add(on_arrival(source.flows[i]));
    }
    return offered;
}

bool Traffic::analyse(bool gives_up) {
    bool has_grown = false;
    for (Bus& bus : buses_) {
        bus.unrated_sender.reset();
        for (std::size_t i = 0; i < bus.flows.size(); ++i) {
            const model::Output* output = bus.senders[i].output;
            const bool is_sent = output == nullptr || system_.edges[output->edge].writer;
            if (bus.flows[i].is_ours && is_sent && !bus.flows[i].arrivals.is_known()) bus.unrated_sender = i;
        }
        if (bus.wire.bitrate == 0 || bus.is_analysed) continue;
        bus.is_analysed = !analyse_bus(bus.flows, bus.wire, gives_up);
        has_grown = has_grown || !bus.is_analysed;
    }
    return has_grown;
}

}  // namespace executor::analysis
