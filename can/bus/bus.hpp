#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <executor/codec/frame.hpp>

#include "src/core/clock.hpp"
#include "src/core/result.hpp"

namespace executor::can {

enum class SendResult : std::uint8_t {
    sent,   ///< queued for the wire
    busy,   ///< no room now; try again later
    failed  ///< this frame is lost
};

enum class Link : std::uint8_t {
    up,
    no_carrier,  ///< the controller is bus-off
    down,
    unplugged
};

/// A CAN bus as a channel sees it. Realtime: safe, but for maintain().
class IBus {
public:
    virtual ~IBus() = default;

    /// Fills `frames` with what has arrived, oldest first, and returns how many. Threads: the channel's.
    virtual std::size_t receive(std::span<Frame> frames) noexcept = 0;

    /// Threads: one at a time, also beside receive().
    virtual SendResult send(const Frame& frame) noexcept = 0;

    /// Says whether receive() may have ceased, so that sending must not wait for it. Threads: any.
    virtual void set_unread(bool /*is_unread*/) noexcept {}
    /// Readable when frames wait; negative if the bus has none.
    [[nodiscard]] virtual int descriptor() const noexcept { return -1; }

    /// When the next frame is known to arrive. Threads: the channel's.
    [[nodiscard]] virtual Time next_arrival() const noexcept { return never; }

    /// Frames lost before receive() could return them. Threads: any.
    [[nodiscard]] virtual std::uint64_t overflows() const noexcept { return 0; }

    /// Failed reads, as when the interface goes down. Threads: any.
    [[nodiscard]] virtual std::uint64_t errors() const noexcept { return 0; }

    /// Threads: any.
    [[nodiscard]] virtual Link link() const noexcept { return Link::up; }

    /// Asks the next maintain() to take the controller out of bus-off. Threads: any.
    virtual void restart() noexcept {}

    /// Follows the interface, and brings link() up to date. An error is worth telling, and ends nothing.
    /// Threads: one ordinary thread, regularly.
    virtual Result<void> maintain() { return {}; }
};

}  // namespace executor::can
