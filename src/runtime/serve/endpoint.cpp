#include "src/runtime/serve/endpoint.hpp"

namespace executor::runtime {
namespace {

constexpr std::array any_id{can::detail::MessageId{0, false, 0}, can::detail::MessageId{0, true, 0}};

}  // namespace

Worker& services_worker(Parts& parts) {
    if (parts.services != nullptr) return *parts.services;
    parts.services = &parts.dataflow->add_helper("services");
    parts.dataflow->modes().wake_at_switch(parts.services->waker);
    return *parts.services;
}

Endpoint::Endpoint(Parts& parts, std::size_t index)
    : dataflow_{*parts.dataflow},
      config_{parts.options.config.endpoints[index]},
      in_config_{
          .name = config_.name, .ids = config_.ids, .queue = can::detail::endpoint_queue, .max_age = Duration::max()},
      out_config_{.name = config_.name, .ids = any_id, .max_age = config_.max_age},
      waker_{services_worker(parts).waker} {
    Channel& channel = parts.dataflow->channels()[config_.channel];
    in_.deliver_to(*this);
    channel.receiver.add(in_);
    channel.transmitter.add(out_);
}

void Endpoint::wake() noexcept {
    // Both sides exchange, so either this sees that a look has begun, or that look sees the frame.
    if (!looks_soon_.exchange(true, std::memory_order_acq_rel)) waker_.wake();
}

void Endpoint::settle() {
    looks_soon_.exchange(false, std::memory_order_acq_rel);
    taken_ = 0;
    if (sender_ == nullptr || out_.waiting() > 0) return;
    const bool sent = out_.counters().forwarded.value() != sent_before_;
    gap_ends_ = std::max(gap_ends_, out_.settled_at() + config_.min_gap);
    std::exchange(sender_, nullptr)->settle(gap_ends_ - config_.min_gap, sent);
}

std::optional<can::Frame> Endpoint::take(Time now) {
    constexpr unsigned most_in_a_step = 64;
    const can::Frame* const first = now < paused_until_ || taken_ == most_in_a_step ? nullptr : in_.poll(now);
    if (first == nullptr) return std::nullopt;
    const can::Frame frame = *first;
    in_.settle(now, true);
    ++taken_;
    return frame;
}

Time Endpoint::send(Time now, Time timeout, std::initializer_list<can::IFrameSource*> sources) {
    const Time reading = in_.waiting() > 0 ? paused_until_ : timeout;
    // The channel does not wake this thread for a frame that has left: nothing could follow it before this time anyway.
    if (sender_ != nullptr) return std::min(reading, now < gap_ends_ ? gap_ends_ : now + config_.min_gap);
    Time due = never;
    for (can::IFrameSource* source : sources) {
        const Time ready = std::max(source->due(), gap_ends_);
        due = std::min(due, ready);
        if (ready > now) continue;
        can::Frame frame = source->poll(now);
        frame.time = now;
        sender_ = source;
        sent_before_ = out_.counters().forwarded.value();
        due = gap_ends_ = now + config_.min_gap;
        looks_soon_.exchange(true, std::memory_order_acq_rel);
        out_.offer(frame);
        break;
    }
    return std::min(reading, due);
}

ServiceStats& Endpoint::fill(Stats& stats) const {
    const can::RouteCounters& out = out_.counters();
    const std::uint64_t unsent = out.expired.value() + out.failed.value();
    const std::uint64_t unread = in_.counters().overflows.value() + (dataflow_.has_stopped() ? in_.waiting() : 0);
    stats.channels[config_.channel].sent += out.forwarded.value();
    stats.channels[config_.channel].dropped += unsent + unread;
    return stats.services.emplace_back(
        ServiceStats{std::string{config_.name},
                     {{"frames_in", in_.counters().matched.value()},
                      {"frames_out", out.forwarded.value()},
                      {"overflows", unread, "frames found its queue full, or still waited at the stop"},
                      {"unsent", unsent, "frames were refused by the bus, or waited too long for it"}}});
}

void add_counters(ServiceStats& row, const can::TransportCounters& counters) {
    row.counters.insert(row.counters.end(),
                        {{"received", counters.received.value()},
                         {"sent", counters.sent.value()},
                         {"malformed", counters.malformed.value(), "frames were malformed or out of turn"},
                         {"refused", counters.refused.value(), "messages were too long, or found no room"},
                         {"interrupted", counters.interrupted.value(), "messages were interrupted"},
                         {"timeouts", counters.timeouts.value(), "messages timed out"}});
}

}  // namespace executor::runtime
