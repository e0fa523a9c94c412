#include "tools/hil/due_frames.hpp"

#include "src/support/text.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

/// One lost frame is no silence, nor is what an ordinary kernel adds to a short cycle.
Duration longest_silence(Duration cycle) { return std::max<Duration>(5 * cycle / 2, std::chrono::milliseconds{20}); }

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

std::optional<DueFrames> DueFrames::of(const Expectation& expectation, const model::System& system,
                                       const Silences& silences, Duration now) {
    using Kind = Expectation::Kind;
    const std::optional<MessageRef>& watched = expectation.from ? expectation.from : expectation.condition.message;
    if (!watched || expectation.allows_silence || expectation.kind == Kind::expect || expectation.kind == Kind::period)
        return std::nullopt;
    const bool wants_none = expectation.kind == Kind::never && !expectation.condition.signal;
    if (!wants_none && !check_sendable(system, *watched)) {
        const model::Output* output = output_of(system, *watched);
        const Duration cycle = output != nullptr ? output->period : watched->message->cycle_time;
        DueFrames due{watched, cycle, output == nullptr, silences, now};
        due.modes_ = output != nullptr ? output->modes : modes_of_routes(system, *watched);
        if (cycle > Duration::zero()) return due;
    }
    const Duration heartbeat = silences.is_ecu ? heartbeat_of(system, *watched) : Duration::zero();
    if (heartbeat == Duration::zero()) return std::nullopt;
    return DueFrames{std::nullopt, heartbeat, false, silences, now};
}

void DueFrames::see(const BusFrame& seen) {
    if (seen.is_from_system() && (!message_ || message_->matches_whole(seen.channel, seen.frame)))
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
