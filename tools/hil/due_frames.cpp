#include "tools/hil/due_frames.hpp"

#include "src/support/text.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

/// The shortest cycle of what the system sends whatever its inputs, but for `but`. Zero if there is nothing such.
Duration heartbeat_of(const model::System& system, const MessageRef& but) {
    Duration shortest = Duration::max();
    for (const model::Channel& channel : system.channels) {
        for (const model::Output& output : channel.outputs) {
            if (output.substitute && output.period > Duration::zero() && output.modes == model::every_mode &&
                &output != output_of(system, but))
                shortest = std::min(shortest, output.period);
        }
    }
    return shortest == Duration::max() ? Duration::zero() : shortest;
}

model::ModeSet modes_of_routes(const model::System& system, const MessageRef& message) {
    const can::Frame frame{.id = message.message->id, .extended = message.message->extended};
    model::ModeSet modes = 0;
    for (const model::Route& route : system.routes) {
        if (route.to == message.channel &&
            std::ranges::any_of(route.sent_ids, [&](const auto& id) { return id.matches(frame); }))
            modes |= route.modes;
    }
    return modes;
}

}  // namespace

bool is_overdue(const model::System& system, const SignalRef& signal, Duration age) {
    // A page of a multiplexed message need not come in each cycle.
    const Duration cycle = signal.signal->multiplexor ? Duration::zero() : own_cycle_of(system, signal.of);
    return cycle > Duration::zero() && age > longest_silence(cycle);
}

std::optional<DueFrames> DueFrames::of(const MessageRef& message, const model::System& system, const Silences& silences,
                                       Duration now) {
    if (silences.is_recording && check_sendable(system, message) && cycle_of(system, message) > Duration::zero()) {
        // As for a route, a `silence` excuses it.
        DueFrames due{message, cycle_of(system, message), true, silences, now};
        due.is_of_other_node_ = true;
        return due;
    }
    const Duration cycle = own_cycle_of(system, message);
    if (cycle == Duration::zero()) return std::nullopt;
    const model::Output* output = output_of(system, message);
    DueFrames due{message, cycle, output == nullptr && system.node.empty(), silences, now};
    due.modes_ = output != nullptr ? output->modes : modes_of_routes(system, message);
    return due;
}

std::vector<DueFrames> DueFrames::of(const Expectation& expectation, const model::System& system,
                                     const Silences& silences, Duration now) {
    using Kind = Expectation::Kind;
    std::vector<DueFrames> all;
    if (expectation.allows_silence || expectation.kind == Kind::expect || expectation.kind == Kind::period) return all;
    const Condition& condition = *expectation.conditions()[0];
    for (const SignalRef* other : condition.other_signals()) {
        if (auto due = of(other->of, system, silences, now)) all.push_back(std::move(*due));
    }
    const std::optional<MessageRef>& watched = expectation.from ? expectation.from : condition.message;
    if (!watched) return all;
    const bool wants_none = expectation.kind == Kind::never && !condition.signal && !condition.data;
    const Duration heartbeat = silences.is_ecu ? heartbeat_of(system, *watched) : Duration::zero();
    auto due = wants_none ? std::nullopt : of(*watched, system, silences, now);
    if ((!due || due->is_of_other_node_) && heartbeat > Duration::zero())
        all.push_back({std::nullopt, heartbeat, false, silences, now});
    if (due) all.push_back(std::move(*due));
    return all;
}

void DueFrames::see(const BusFrame& seen) {
    if ((seen.is_from_system() || is_of_other_node_) &&
        (!message_ || message_->matches_whole(seen.channel, seen.frame)))
        since_ = std::max(since_, seen.time());
}

std::optional<DueFrames::Lapse> DueFrames::check(Duration now) {
    const Duration excused =
        std::max(message_ ? silences_->channels[message_->channel] : std::ranges::max(silences_->channels),
                 is_routed_ ? silences_->routes : Duration::zero());
    since_ = std::max(since_, (silences_->modes & ~modes_) != 0 ? now : std::min(excused, now));
    const Duration limit = since_ + longest_silence(cycle_);
    if (now <= limit) return std::nullopt;
    return Lapse{limit, fmt::format("no frame of {} from {} to {}, though one is due every {}; if that is fine, add "
                                    "'allow_silence: true'",
                                    message_ ? message_->name : "the ECU", show_time(since_), show_time(limit),
                                    format_duration(cycle_))};
}

}  // namespace executor::hil
