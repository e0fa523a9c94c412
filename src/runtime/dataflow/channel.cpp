#include "src/runtime/dataflow/channel.hpp"

namespace executor::runtime {

using Direction = can::LogRecorder::Direction;

Channel::Channel(const can::detail::ChannelConfig& config, std::string interface_name,
                 std::unique_ptr<can::IBus> opened, Worker& own, const Clock& clock, can::LogRecorder* recorder)
    : tables{config}, interface {
    std::move(interface_name)
}, worker{own}, bus{std::move(opened)},
    receiver{*bus, clock, recorder == nullptr ? nullptr : recorder->tap(interface, Direction::received), config.restart,
             config.is_live},
    transmitter{*bus,
                clock,
                worker.waker,
                recorder == nullptr ? nullptr : recorder->tap(interface, Direction::sent),
                receiver.health(),
                config.is_live} {
    receiver.excuse(worker.unprompted_work);
    worker.descriptor = bus->descriptor();
}

ChannelStats Channel::stats(bool has_stopped) const {
    const can::HealthCounters& health = receiver.health().counters();
    const std::uint64_t overflows = bus->overflows() + health.overruns.value();
    ChannelStats stats{.name = std::string{tables.name},
                       .interface = interface,
                       .received = receiver.received(),
                       .dropped = overflows + (has_stopped ? receiver.backlog() : 0),
                       .overflows = overflows,
                       .errors = bus->errors() + health.error_frames.value(),
                       .state = std::string{name_of(receiver.health().state())},
                       .bus_offs = health.bus_offs.value(),
                       .link_losses = health.link_losses.value(),
                       .flood_rests = receiver.rests()};
    if (tables.bitrate != 0) {
        stats.wire_time = can::time_of(receiver.bits(), tables.bitrate, tables.data_bitrate) +
                          can::time_of(transmitter.bits(), tables.bitrate, tables.data_bitrate);
    }
    for (const can::Input& input : receiver.inputs()) {
        const can::InputCounters& counters = input.counters();
        stats.inputs.push_back({.name = std::string{input.config().name},
                                .complete = counters.complete.value(),
                                .incomplete = counters.incomplete.value(),
                                .timeouts = counters.timeouts.value(),
                                .too_short = counters.too_short.value(),
                                .repeated = counters.repeated.value(),
                                .ignored = counters.ignored.value()});
        InputStats& row = stats.inputs.back();
        stats.dropped += row.too_short;
        for (const can::Guard& guard : input.guards()) {
            row.messages.push_back({std::string{input.config().protections[row.messages.size()].name},
                                    guard.lost.value(), guard.repeated.value(), guard.late.value(),
                                    guard.corrupt.value()});
            stats.dropped += guard.corrupt.value();
        }
    }
    for (const auto& output : transmitter.outputs()) {
        const can::OutputCounters& counters = output->counters();
        const OutputStats& row =
            stats.outputs.emplace_back(OutputStats{.name = std::string{output->config().name},
                                                   .sent = counters.sent.value(),
                                                   .substitutes = counters.substitutes.value(),
                                                   .superseded = output->superseded(),
                                                   .failed = counters.failed.value(),
                                                   .missed_periods = counters.missed_periods.value(),
                                                   .out_of_mode = counters.out_of_mode.value()});
        stats.sent += row.sent;
        stats.dropped += row.superseded + row.failed + row.missed_periods;
    }
    return stats;
}

can::SocketOptions socket_options(const Options& options, std::size_t channel) {
    const can::detail::ChannelConfig& config = options.config.channels[channel];
    can::SocketOptions socket{.sends_fd = std::ranges::any_of(config.outputs, &can::detail::OutputConfig::fd),
                              .hardware_timestamps = config.hardware_timestamps,
                              .tx_depth = config.tx_depth};
    std::vector<can::detail::MessageId> ids;
    for (const auto& input : config.inputs) ids.insert(ids.end(), input.messages.begin(), input.messages.end());
    for (const auto& output : config.outputs) {
        const std::uint32_t mask = output.follows_address ? output.id.mask & ~0xFFU : output.id.mask;
        if (config.tx_depth > 0) ids.push_back({output.id.id, output.id.extended, mask});
    }
    for (const auto& endpoint : options.config.endpoints) {
        if (endpoint.channel != channel) continue;
        ids.insert(ids.end(), endpoint.ids.begin(), endpoint.ids.end());
        if (config.tx_depth > 0) ids.insert(ids.end(), endpoint.sent_ids.begin(), endpoint.sent_ids.end());
        socket.sends_fd = socket.sends_fd || endpoint.sends_fd;
    }
    for (const auto& route : options.config.routes) {
        if (route.to == channel && config.tx_depth > 0)
            ids.insert(ids.end(), route.sent_ids.begin(), route.sent_ids.end());
        if (route.from == channel) ids.insert(ids.end(), route.ids.begin(), route.ids.end());
        if (route.to == channel && route.sends_fd) socket.sends_fd = true;
    }
    if (options.record.empty()) socket.filters = std::move(ids);
    return socket;
}

RouteStats stats_of(const can::Route& route, bool has_stopped) {
    const can::RouteCounters& counters = route.counters();
    return {.name = std::string{route.config().name},
            .matched = counters.matched.value(),
            .forwarded = counters.forwarded.value(),
            .limited = counters.limited.value(),
            .overflows = counters.overflows.value(),
            .expired = counters.expired.value() + (has_stopped ? route.waiting() : 0),
            .failed = counters.failed.value(),
            .latency = counters.latency.summary()};
}

}  // namespace executor::runtime
