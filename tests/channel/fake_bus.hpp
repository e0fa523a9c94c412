#pragma once

#include <functional>

#include "can/bus/bus.hpp"

namespace executor::can {

/// For the faults that a simulated bus does not have.
struct FakeBus final : IBus {
    std::size_t receive(std::span<Frame> frames) noexcept override { return on_receive ? on_receive(frames) : 0; }
    SendResult send(const Frame& frame) noexcept override { return on_send(frame); }
    [[nodiscard]] Link link() const noexcept override { return link_state; }
    void restart() noexcept override { on_restart(); }

    std::function<std::size_t(std::span<Frame>)> on_receive;
    std::function<SendResult(const Frame&)> on_send;
    std::function<void()> on_restart;
    Link link_state = Link::up;
};

}  // namespace executor::can
