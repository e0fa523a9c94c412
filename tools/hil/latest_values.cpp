#include "tools/hil/latest_values.hpp"

#include "can/codec/decoder.hpp"

namespace executor::hil {
namespace {

constexpr std::size_t most_known_ids = 100'000;

std::size_t position_of(const SignalRef& signal) {
    return static_cast<std::size_t>(signal.signal - signal.of.message->signals.data());
}

}  // namespace

LatestValues::Values& LatestValues::values_of(std::size_t channel, const can::dbc::Message& message) {
    return channels_[channel].messages.try_emplace(&message, message.signals.size()).first->second;
}

void LatestValues::add(History& history, Value value) {
    history.latest = value;
    std::vector<Value>& changes = history.changes;
    if (!changes.empty() && changes.back().raw == value.raw) return;
    // Half at a time, so that each is moved only once.
    const auto middle = changes.begin() + std::ssize(changes) / 2;
    if (!changes.empty() && middle->time < value.time - longest_lag) changes.erase(changes.begin(), middle);
    changes.push_back(value);
}

void LatestValues::see(const BusFrame& seen) {
    const auto& database = system_.channels[seen.channel].database;
    if (!database || seen.frame.error || seen.frame.remote) return;
    auto& by_key = channels_[seen.channel].by_key;
    if (by_key.size() == most_known_ids) by_key.clear();
    const auto [known, is_new] = by_key.try_emplace(can::arbitration_key(seen.frame.id, seen.frame.extended));
    for (std::size_t i = 0; is_new && i < database->messages.size(); ++i) {
        const can::dbc::Message& message = database->messages[i];
        if (can::detail::MessageId{message.id, message.extended, message.id_mask}.matches(seen.frame))
            known->second.emplace_back(&message, &values_of(seen.channel, message));
    }
    for (const auto& [message, values] : known->second) {
        for (std::size_t i = 0; i < message->signals.size(); ++i) {
            const can::dbc::Signal& signal = message->signals[i];
            if (can::dbc::is_present(*message, signal, seen.frame))
                add((*values)[i], {can::detail::read_raw(seen.frame.data.data(), signal.layout), seen.time()});
        }
    }
}

void LatestValues::assume(const SignalRef& signal, Value value) {
    value.raw &= can::detail::low_bits(signal.signal->layout.bits);
    values_of(signal.of.channel, *signal.of.message)[position_of(signal)].latest = value;
}

const LatestValues::History* LatestValues::history_of(const SignalRef& signal) const {
    const auto& messages = channels_[signal.of.channel].messages;
    const auto found = messages.find(signal.of.message);
    return found != messages.end() ? &found->second[position_of(signal)] : nullptr;
}

std::optional<LatestValues::Value> LatestValues::of(const SignalRef& signal) const {
    const History* const history = history_of(signal);
    return history != nullptr ? history->latest : std::nullopt;
}

std::span<const LatestValues::Value> LatestValues::during(const SignalRef& signal, Duration from, Duration to) const {
    const History* const history = history_of(signal);
    if (history == nullptr) return {};
    const std::vector<Value>& changes = history->changes;
    const auto later = std::ranges::upper_bound(changes, from, {}, &Value::time);
    return {later == changes.begin() ? later : later - 1, std::ranges::upper_bound(changes, to, {}, &Value::time)};
}

}  // namespace executor::hil
