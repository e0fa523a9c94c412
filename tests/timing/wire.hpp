#pragma once

#include <deque>
#include <functional>
#include <map>

#include "can/bus/bus.hpp"
#include "can/bus/confirmations.hpp"
#include "tests/timing/machine.hpp"
#include "tools/model/model.hpp"

namespace executor::test {

/// A CAN bus on which frames arbitrate, and below one channel's socket, a controller that sends in order.
class Wire final : public can::IBus {
public:
    struct Sent {
        can::Frame frame;
        Time queued{};  ///< of ours: when the channel handed it over
        bool is_ours = false;
    };
    struct Hooks {
        std::function<Duration(Duration longest)> vary;
        std::function<void(const Sent&)> at_last_bit;
        std::function<void()> when_readable;
    };

    /// The channel reads what matches `filters`. Errors begin at `first_error`.
    Wire(Machine& machine, const model::Channel& channel, const model::Target& target,
         std::vector<can::detail::MessageId> filters, Time first_error, Hooks hooks);

    /// Another node queues it.
    void offer(const can::Frame& frame);
    [[nodiscard]] bool is_readable() const noexcept { return !unread_.empty(); }

    std::size_t receive(std::span<can::Frame> frames) noexcept override;
    can::SendResult send(const can::Frame& frame) noexcept override;

private:
    void arbitrate();
    void end_frame(std::optional<std::multimap<std::uint32_t, Sent>::iterator> foreign);
    void confirm(std::size_t places);
    void deliver(const std::optional<can::Frame>& frame);

    Machine& machine_;
    const model::Channel& channel_;
    const model::Target& target_;
    std::vector<can::detail::MessageId> filters_;
    Hooks hooks_;
    Time next_error_;  // with a burst, it begins in the past
    Time first_error_;
    can::Confirmations confirmations_{channel_.tx_depth.value_or(0)};
    std::multimap<std::uint32_t, Sent> others_;  // by arbitration key
    std::deque<Sent> ours_;
    std::size_t confirmed_ = 0;                     // of those
    std::deque<std::optional<can::Frame>> unread_;  // nothing: a confirmation
    bool is_busy_ = false;
};

}  // namespace executor::test
