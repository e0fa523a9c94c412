#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "can/bus/bus.hpp"
#include "can/channel/flood_guard.hpp"
#include "can/channel/health.hpp"
#include "can/channel/input.hpp"
#include "can/channel/route.hpp"
#include "can/channel/tap.hpp"
#include "can/channel/wire_use.hpp"
#include "src/core/runnable.hpp"

namespace executor::can {

/// The receiving half of a channel: reads its bus, and hands each frame to the inputs and routes that list it.
/// Threads: set-up, then the channel's, unless noted. Realtime: step() is safe.
class Receiver final : public IRunnable {
public:
    /// `tap` may be null.
    Receiver(IBus& bus, const Clock& clock, Tap* tap, const detail::RestartConfig& restart = {},
             bool rests_in_floods = true)
        : bus_{bus}, clock_{clock}, tap_{tap}, health_{bus, restart}, flood_guard_{clock, rests_in_floods} {}

    void add(const detail::InputConfig& config, ipc::Topic& topic);
    void add(Route& route) { routes_.push_back(&route); }
    void add(Tap& tap) noexcept { tap.next = std::exchange(tap_, &tap); }
    void report_status_to(ipc::Topic& topic) noexcept { health_.report_to(topic); }
    /// See FloodGuard::excuse().
    void excuse(const Duration& work) noexcept { flood_guard_.excuse(work); }
    /// Once its inputs are added.
    void follow(Modes& modes) noexcept;
    void start(Time now) noexcept;

    /// Returns after each frame that makes a sample, so that its tasks run before the frames behind it.
    Time step() noexcept override;

    /// A message that a transport protocol has joined. Returns whether it has made a sample.
    bool take_joined(const Frame& message) noexcept;

    void warm_up() const noexcept override;

    /// Reads no more frames, and reports no more timeouts. Threads: any.
    void close() noexcept { closed_.store(true, std::memory_order_relaxed); }

    /// Threads: any.
    [[nodiscard]] std::uint64_t received() const noexcept { return received_.value(); }
    [[nodiscard]] WireBits bits() const noexcept { return wire_.bits(); }
    [[nodiscard]] std::uint64_t rests() const noexcept { return flood_guard_.rests(); }
    [[nodiscard]] const Health& health() const noexcept { return health_; }
    /// Whether frames were read from the bus that have not yet been dealt with.
    [[nodiscard]] bool busy() const noexcept { return busy_.load(std::memory_order_acquire); }
    [[nodiscard]] const std::deque<Input>& inputs() const noexcept { return inputs_; }
    [[nodiscard]] std::deque<Input>& inputs() noexcept { return inputs_; }

    /// Frames that were read but not dealt with. Threads: any, once the channel has stopped.
    [[nodiscard]] std::size_t backlog() const noexcept { return count_ - next_; }

private:
    struct Listener {
        std::uint32_t key;
        detail::MessageId id;
        Input* input;
        std::size_t index;
    };

    Time handle_batch(Time now) noexcept;
    void enter_mode(Time now) noexcept;
    bool dispatch(const Frame& frame, Time now) noexcept;
    bool deliver_to_all(const Frame& frame, Time read) noexcept;
    bool deliver(const Listener& listener, const Frame& frame, Time read) noexcept;
    bool expire(Time time) noexcept;

    IBus& bus_;
    const Clock& clock_;
    Tap* tap_;
    const Modes* modes_ = nullptr;
    unsigned mode_ = 0;
    std::deque<Input> inputs_;
    std::vector<Listener> exact_;   // sorted by key
    std::vector<Listener> masked_;  // the narrowest first
    std::vector<Route*> routes_;
    Health health_;
    FloodGuard flood_guard_;
    std::array<Frame, detail::read_batch> batch_{};
    std::size_t count_ = 0;
    std::size_t next_ = 0;
    Time read_{};
    Time earliest_due_ = never;  // never later than any input's, and put right when it comes
    std::atomic<bool> busy_{false};
    std::atomic<bool> closed_{false};
    monitor::Counter received_;
    WireUse wire_;
};

}  // namespace executor::can
