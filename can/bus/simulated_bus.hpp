#pragma once

#include "can/bus/bus.hpp"
#include "src/core/runnable.hpp"
#include "src/core/spsc_ring.hpp"

namespace executor::can {

/// A bus in memory, in real or virtual time. An injected frame arrives at the time that it carries. While its link is
/// up, every sent frame is accepted; a channel's tap shows them.
class SimulatedBus final : public IBus {
public:
    /// `channel` is woken for injected frames.
    SimulatedBus(const Clock& clock, IWaker& channel) : clock_{clock}, channel_{channel} {}

    /// Times must not go back. Returns false when too many frames wait. Threads: one. Realtime: safe.
    [[nodiscard]] bool inject(const Frame& frame) noexcept { return frames_.try_push(frame); }

    /// Call after a run of inject(). Threads: any. Realtime: safe.
    void announce() noexcept { channel_.wake(); }

    /// Threads: any.
    [[nodiscard]] bool empty() const noexcept { return frames_.size() == 0; }

    /// Threads: any. Realtime: safe.
    void set_link(Link link) noexcept {
        link_.store(link, std::memory_order_relaxed);
        channel_.wake();
    }
    [[nodiscard]] Link link() const noexcept override { return link_.load(std::memory_order_relaxed); }

    std::size_t receive(std::span<Frame> frames) noexcept override {
        const Time now = clock_.now();
        std::size_t count = 0;
        for (; count < frames.size() && next_arrival() <= now; ++count) {
            frames[count] = *frames_.front();
            frames_.pop();
        }
        return count;
    }

    SendResult send(const Frame& /*frame*/) noexcept override {
        return link() == Link::up ? SendResult::sent : SendResult::failed;
    }

    [[nodiscard]] Time next_arrival() const noexcept override {
        const Frame* next = frames_.front();
        return next == nullptr ? never : next->time;
    }

private:
    const Clock& clock_;
    IWaker& channel_;
    SpscRing<Frame> frames_{8192};
    std::atomic<Link> link_{Link::up};
};

}  // namespace executor::can
