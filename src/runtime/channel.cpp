#include "src/runtime/channel.hpp"

namespace executor::runtime {

using Direction = can::LogRecorder::Direction;

Channel::Channel(std::string interface_name, std::unique_ptr<can::IBus> opened, Worker& own, const Clock& clock,
                 can::LogRecorder* recorder)
    : interface {
    std::move(interface_name)
}, worker{own}, bus{std::move(opened)},
    receiver{*bus, clock, recorder == nullptr ? nullptr : recorder->tap(interface, Direction::received)},
    transmitter{*bus, clock, worker.waker, recorder == nullptr ? nullptr : recorder->tap(interface, Direction::sent)} {
    worker.descriptor = bus->descriptor();
}

ChannelStats Channel::stats() const {
    ChannelStats stats{.name = std::string{worker.thread.name},
                       .interface = interface,
                       .received = receiver.received(),
                       .dropped = bus->overflows() + receiver.backlog(),
                       .overflows = bus->overflows(),
                       .errors = bus->errors() + receiver.error_frames()};
    for (const can::Input& input : receiver.inputs()) {
        const can::InputCounters& counters = input.counters();
        stats.inputs.push_back({.name = std::string{input.config().name},
                                .complete = counters.complete.value(),
                                .incomplete = counters.incomplete.value(),
                                .timeouts = counters.timeouts.value(),
                                .too_short = counters.too_short.value(),
                                .repeated = counters.repeated.value()});
        stats.dropped += stats.inputs.back().too_short;
    }
    for (const auto& output : transmitter.outputs()) {
        const can::OutputCounters& counters = output->counters();
        const OutputStats& row =
            stats.outputs.emplace_back(OutputStats{.name = std::string{output->config().name},
                                                   .sent = counters.sent.value(),
                                                   .substitutes = counters.substitutes.value(),
                                                   .superseded = output->superseded(),
                                                   .failed = counters.failed.value(),
                                                   .missed_periods = counters.missed_periods.value()});
        stats.sent += row.sent;
        stats.dropped += row.superseded + row.failed + row.missed_periods;
    }
    return stats;
}

}  // namespace executor::runtime
