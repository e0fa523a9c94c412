#include "tools/hil/restbus.hpp"

#include <algorithm>

#include "tools/hil/names.hpp"
#include "tools/hil/values.hpp"
#include "tools/model/sections.hpp"

namespace executor::hil {
namespace {

Duration whole_micros(Duration time) { return std::chrono::ceil<std::chrono::microseconds>(time); }

}  // namespace

Restbus::Restbus(const Scenario& scenario, Protector::AskProgram ask)
    : scenario_{scenario}, system_{*scenario.system}, ask_{std::move(ask)}, buses_(system_.channels.size()) {
    for (std::size_t i = 0; i < buses_.size(); ++i) {
        const auto& database = system_.channels[i].database;
        if (system_.channels[i].node.address ||
            (database && std::ranges::any_of(database->messages, &can::dbc::Message::j1939)))
            buses_[i].transfers = std::make_unique<LongMessages>();
    }
    for (const MessageRef& message : inputs_of(system_)) stream_of(message, {});
    for (const auto& [message, cycle] : scenario.cycles) stream_of(message, {});
}

std::size_t Restbus::stream_of(const MessageRef& message, Duration now) {
    const auto [position, is_new] = positions_.emplace(std::pair{message.channel, message.message}, streams_.size());
    if (!is_new) return position->second;
    Stream& stream =
        streams_.emplace_back(Stream{message, cycle_of(system_, message), model::start_values(*message.message)});
    for (const auto& [other, cycle] : scenario_.cycles) {
        if (other.name == message.name) stream.cycle = cycle;
    }
    stream.cycle = whole_micros(stream.cycle);
    stream.input = input_of(system_, message);
    if (const auto* protection = protection_of(system_, message))
        stream.protector = std::make_unique<Protector>(*protection, message.channel, ask_);
    if (stream.cycle > Duration::zero()) due_.emplace(now, position->second);
    return position->second;
}

Duration Restbus::play(const Curve& curve, Duration now) {
    const MessageRef& message = curve.signal.of;
    Stream& stream = streams_[stream_of(message, now)];
    update(stream, now);
    const auto index = static_cast<std::size_t>(curve.signal.signal - message.message->signals.data());
    stream.playing.insert_or_assign(
        index, Playing{&curve, now, curve.starts_where_it_is ? stream.raw[index] : curve.points[0].raw});
    const bool is_delayed = now < stream.faulty_until[static_cast<std::size_t>(FrameFault::Kind::delay)];
    const Duration end = now + curve.points.back().time + stream.cycle + (is_delayed ? stream.delay : Duration{});
    if (stream.cycle > Duration::zero()) return end;
    // A scan goes out whole.
    const auto group =
        stream.input != nullptr ? system_.edges[stream.input->edge].messages : std::vector{message.message};
    for (const can::dbc::Message* member : group) {
        const std::size_t position = stream_of(refer_to(system_, message.channel, *member), now);
        if (streams_[position].cycle > Duration::zero()) continue;
        for (const Curve::Point& point : curve.points) due_.emplace(now + point.time, position);
    }
    return end;
}

void Restbus::apply(const FrameFault& fault, Duration now) {
    for (const MessageRef& message : fault.messages) {
        // A fault does not make a message appear that nothing else asks for.
        const auto position = positions_.find({message.channel, message.message});
        if (position == positions_.end()) continue;
        Stream& stream = streams_[position->second];
        Duration& until = stream.faulty_until[static_cast<std::size_t>(fault.kind)];
        until = std::max(until, now + fault.length);
        if (fault.kind == FrameFault::Kind::delay) stream.delay = fault.delay;
    }
}

void Restbus::apply(const Flood& flood, Duration now) {
    std::erase_if(series_, [&](const Series& earlier) { return earlier.is_flood && earlier.channel == flood.channel; });
    const auto gap = std::chrono::ceil<std::chrono::microseconds>(
        wire_time(system_.channels[flood.channel], flood.frame) / flood.load);
    series_.push_back({flood.channel, flood.frame, gap, now, now + flood.length, true});
}

void Restbus::apply(const Send& send, Duration now) {
    if (send.every == Duration::zero()) return post({send.channel, send.frame}, now);
    const auto earlier = std::ranges::find_if(series_, [&](const Series& each) {
        return !each.is_flood && each.channel == send.channel && each.frame.id == send.frame.id &&
               each.frame.extended == send.frame.extended;
    });
    Series series{send.channel, send.frame, whole_micros(send.every), now, now + send.length};
    if (earlier == series_.end()) return series_.push_back(series);
    if (earlier->gap == series.gap) series.due = earlier->due;
    *earlier = series;
}

Duration Restbus::apply(const BusOff& bus_off, Duration now) {
    Duration& until = buses_[bus_off.channel].off_until;
    until = std::max(until, now + bus_off.length);
    return until - now;
}

void Restbus::update(Stream& stream, Duration now) {
    for (const auto& [index, playing] : stream.playing) {
        const auto& points = playing.curve->points;
        const Duration time = now - playing.since;
        const auto after = std::ranges::upper_bound(points, time, {}, &Curve::Point::time);
        if (after == points.begin()) continue;
        const auto before = after - 1;
        std::uint64_t& raw = stream.raw[index];
        raw = before == points.begin() ? playing.first_raw : before->raw;
        if (!playing.curve->is_linear || after == points.end() || raw == after->raw) continue;
        const can::dbc::Signal& signal = *playing.curve->signal.signal;
        const double share = in_seconds(time - before->time) / in_seconds(after->time - before->time);
        const double value = std::lerp(physical_of(signal, raw), physical_of(signal, after->raw), share);
        if (!std::isnan(value))
            raw = can::detail::nearest_raw(signal.layout, (value - signal.layout.offset) / signal.layout.factor);
    }
}

/// Selects, in turn, each multiplexed signal that has been given a value, unless its multiplexor has one too.
void Restbus::turn_page(Stream& stream, Duration now) {
    const auto& signals = stream.of.message->signals;
    std::vector<std::size_t> pages;
    for (const auto& [index, playing] : stream.playing) {
        const auto& points = playing.curve->points;
        const bool is_due = stream.cycle > Duration::zero() ||
                            std::ranges::binary_search(points, now - playing.since, {}, &Curve::Point::time);
        const auto is_on_its_page = [&, own = index](std::size_t other) {
            return signals[other].multiplexor == signals[own].multiplexor &&
                   signals[other].selected_by == signals[own].selected_by;
        };
        if (signals[index].multiplexor && is_due && std::ranges::none_of(pages, is_on_its_page)) pages.push_back(index);
    }
    if (pages.empty()) return;
    for (std::size_t index = pages[stream.count % pages.size()]; signals[index].multiplexor;
         index = *signals[index].multiplexor) {
        if (!stream.playing.contains(*signals[index].multiplexor) && !signals[index].selected_by.empty())
            stream.raw[*signals[index].multiplexor] = signals[index].selected_by[0].first;
    }
}

void Restbus::produce(Stream& stream, Duration now) {
    using Kind = FrameFault::Kind;
    const auto has = [&](Kind kind) { return now < stream.faulty_until[static_cast<std::size_t>(kind)]; };
    update(stream, now);
    turn_page(stream, now);
    // The count goes on through every fault, so that the messages of a scan stay in step.
    const std::uint64_t count = stream.count++;
    const model::Edge* const edge = stream.input != nullptr ? &system_.edges[stream.input->edge] : nullptr;
    const std::size_t pages = edge != nullptr ? std::max<std::size_t>(edge->pages.size(), 1) : 1;
    if (edge != nullptr && !edge->pages.empty()) {
        const auto multiplexor = static_cast<std::size_t>(
            std::ranges::find_if(stream.of.message->signals, &can::dbc::Signal::is_multiplexor) -
            stream.of.message->signals.begin());
        if (!stream.playing.contains(multiplexor)) stream.raw[multiplexor] = edge->pages[count % pages];
    }
    if (!has(Kind::freeze)) stream.shown_count = count;
    if (has(Kind::silence)) return;
    can::Frame frame = model::frame_of(*stream.of.message, stream.raw);
    if (stream.input != nullptr && stream.input->destination)
        frame.id = (frame.id & ~0xFF00U) | std::uint32_t{*stream.input->destination} << 8U;
    if (stream.input != nullptr && stream.input->counter != nullptr)
        can::detail::write_raw(frame.data.data(), stream.input->counter->layout, stream.shown_count / pages);
    if (stream.protector) stream.protector->fill(stream.shown_count, frame);
    if (stream.protector && has(Kind::corrupt)) stream.protector->spoil(frame);
    const Duration due = now + (has(Kind::delay) ? stream.delay : Duration::zero());
    Bus& bus = buses_[stream.of.channel];
    stream.of.message->is_long() ? bus.transfers->post(frame, due) : void(bus.coming.emplace(due, frame));
}

std::optional<BusFrame> Restbus::hear(const BusFrame& seen, bool answers) {
    const auto& transfers = buses_[seen.channel].transfers;
    const auto whole = transfers ? transfers->hear(seen, answers) : std::nullopt;
    return whole ? std::optional{BusFrame{seen.channel, *whole, seen.is_from_rig, true}} : std::nullopt;
}

Duration Restbus::Bus::next() const {
    if (!contending.empty()) return free_at;
    return coming.empty() ? to_the_end : whole_micros(std::max(free_at, coming.begin()->first));
}

Duration Restbus::next() const {
    Duration next = due_.empty() ? to_the_end : due_.begin()->first;
    for (const Series& series : series_) next = std::min(next, series.due);
    for (const Bus& bus : buses_)
        next = std::min({next, bus.next(), bus.transfers ? bus.transfers->next() : to_the_end});
    return next;
}

std::vector<BusFrame> Restbus::emit(Duration now, Duration until) {
    while (!due_.empty() && due_.begin()->first < until) {
        const auto [time, position] = due_.extract(due_.begin()).value();
        produce(streams_[position], time);
        if (streams_[position].cycle > Duration::zero()) due_.emplace(time + streams_[position].cycle, position);
    }
    for (Series& series : series_) {
        for (; series.due < std::min(until, series.until); series.due += series.gap)
            buses_[series.channel].coming.emplace(series.due, series.frame);
    }
    std::erase_if(series_, [](const Series& series) { return series.due >= series.until; });
    for (Bus& bus : buses_) {
        if (bus.transfers) bus.transfers->emit(now, until, bus.coming);
    }
    std::vector<BusFrame> frames;
    for (std::size_t channel = 0; channel < buses_.size(); ++channel) arbitrate(channel, until, frames);
    return frames;
}

void Restbus::arbitrate(std::size_t channel, Duration until, std::vector<BusFrame>& frames) {
    Bus& bus = buses_[channel];
    for (Duration start = bus.next(); start < until; start = bus.next()) {
        for (; !bus.coming.empty() && bus.coming.begin()->first <= start; bus.coming.erase(bus.coming.begin())) {
            const can::Frame& frame = bus.coming.begin()->second;
            bus.contending.emplace(can::arbitration_key(frame.id, frame.extended), frame);
        }
        can::Frame frame = bus.contending.extract(bus.contending.begin()).mapped();
        bus.free_at = whole_micros(start + wire_time(system_.channels[channel], frame));
        frame.time = Time{bus.free_at};
        if (start >= bus.off_until) frames.push_back({channel, frame, true});
    }
}

}  // namespace executor::hil
