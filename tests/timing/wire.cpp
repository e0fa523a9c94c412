#include "tests/timing/wire.hpp"

#include <algorithm>

#include "can/codec/frame_time.hpp"

namespace executor::test {
namespace {

using namespace std::chrono_literals;

std::uint32_t key_of(const can::Frame& frame) { return can::arbitration_key(frame.id, frame.extended); }

}  // namespace

Wire::Wire(Machine& machine, const model::Channel& channel, const model::Target& target,
           std::vector<can::detail::MessageId> filters, Time first_error, Hooks hooks)
    : machine_{machine},
      channel_{channel},
      target_{target},
      filters_{std::move(filters)},
      hooks_{std::move(hooks)},
      next_error_{Machine::start},
      first_error_{channel.bus_errors.every > 0ns ? first_error : never} {}

void Wire::offer(const can::Frame& frame) {
    others_.emplace(key_of(frame), Sent{frame, machine_.now()});
    arbitrate();
}

std::size_t Wire::receive(std::span<can::Frame> frames) noexcept {
    const std::size_t read = std::min(unread_.size(), frames.size());
    std::size_t count = 0;
    for (std::size_t i = 0; i < read; ++i, unread_.pop_front())
        unread_.front() ? void(frames[count++] = *unread_.front()) : confirmations_.confirmed();
    confirmations_.note_read(machine_.now(), read == frames.size());
    machine_.spend(static_cast<int>(read) * target_.frame);
    return count;
}

can::SendResult Wire::send(const can::Frame& frame) noexcept {
    if (channel_.tx_depth ? ours_.size() >= target_.can_queue + target_.adapter_queue + *channel_.tx_depth
                          : ours_.size() >= target_.can_queue)
        return can::SendResult::busy;
    if (!confirmations_.reserve(machine_.now())) return can::SendResult::busy;
    machine_.spend(target_.frame);
    confirmations_.sent(machine_.now());
    ours_.push_back({frame, machine_.now(), true});
    confirm(target_.adapter_queue);
    arbitrate();
    return can::SendResult::sent;
}

void Wire::arbitrate() {
    if (is_busy_ || (others_.empty() && ours_.empty())) return;
    is_busy_ = true;
    const bool is_ours = !ours_.empty() && (others_.empty() || key_of(ours_.front().frame) < others_.begin()->first);
    const auto foreign = is_ours ? std::nullopt : std::optional{others_.begin()};
    const can::Frame& frame = is_ours ? ours_.front().frame : others_.begin()->second.frame;
    const Duration longest = can::time_of(can::bits_of(can::shape_of(frame)), channel_.bitrate, channel_.data_bitrate);
    const Duration stuffing = longest / 7;
    machine_.at(machine_.now() + longest - stuffing + hooks_.vary(stuffing), [this, foreign] { end_frame(foreign); });
}

void Wire::end_frame(std::optional<std::multimap<std::uint32_t, Sent>::iterator> foreign) {
    const Time now = machine_.now();
    const auto go_on = [this] {
        is_busy_ = false;
        arbitrate();
    };
    const auto& [every, burst] = channel_.bus_errors;
    if (now >= first_error_ && now + (burst - 1) * every >= next_error_) {
        next_error_ = std::max(next_error_, now) + every;
        return machine_.at(now + can::time_of({31}, channel_.bitrate), go_on);
    }
    Sent sent = foreign ? (*foreign)->second : ours_.front();
    hooks_.at_last_bit(sent);
    if (foreign) {
        others_.erase(*foreign);
        sent.frame.time = now;
        if (std::ranges::any_of(filters_, [&](const auto& id) { return id.matches(sent.frame); })) deliver(sent.frame);
    } else {
        confirm(1 + target_.adapter_queue);
        ours_.pop_front();
        --confirmed_;
    }
    go_on();
}

void Wire::confirm(std::size_t places) {
    for (; confirmed_ < std::min(places, ours_.size()); ++confirmed_) {
        if (channel_.tx_depth)
            machine_.at(machine_.now() + hooks_.vary(target_.confirmation), [this] { deliver(std::nullopt); });
    }
}

void Wire::deliver(const std::optional<can::Frame>& frame) {
    unread_.push_back(frame);
    hooks_.when_readable();
}

}  // namespace executor::test
