#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "can/bus/bus.hpp"
#include "can/channel/health.hpp"
#include "can/channel/output.hpp"
#include "can/channel/route.hpp"
#include "can/channel/tap.hpp"
#include "can/channel/wire_use.hpp"
#include "src/core/runnable.hpp"
#include "src/core/turn.hpp"

namespace executor::can {

/// Takes the J1939 messages that do not go straight to the bus. Threads: one at a time. Realtime: safe.
class ICarrier {
public:
    virtual ~ICarrier() = default;
    /// A long message, or the answer to a request. `frame` is null if there is none. Returns false with no room.
    virtual bool carry(const Output& output, const Frame* frame, std::optional<std::uint8_t> requester) noexcept = 0;
};

/// The sending half of a channel: hands due frames to the bus in arbitration order. A writer that the plan allows does
/// this on its own thread if no one else is at it, which saves a wake-up. No realtime thread waits for a turn.
class Transmitter final : public IRunnable, private IWaker {
public:
    /// `channel` wakes the thread that steps this object. `tap` may be null.
    Transmitter(IBus& bus, const Clock& clock, IWaker& channel, Tap* tap, const Health& health,
                bool is_live = true) noexcept
        : bus_{bus}, health_{health}, clock_{clock}, channel_{channel}, tap_{tap}, is_live_{is_live} {}

    /// Threads: set-up.
    void add(const detail::OutputConfig& config, ipc::Topic& topic, std::span<monitor::Chain> chains);
    void add(Route& route);
    void add(Tap& tap) noexcept { tap.next = std::exchange(tap_, &tap); }
    void add(ICarrier& carrier) noexcept { carrier_ = &carrier; }
    void start(Time now) noexcept;

    /// Threads: the channel's, or one that stands in for it. Realtime: safe, O(messages).
    Time step() noexcept override;

    /// Sends every substitute, waiting a short while for a busy bus. Nothing is sent afterwards.
    /// Threads: any, also two at once. Realtime: unsafe.
    static void stop_all(std::span<Transmitter* const> all) noexcept;
    /// The same at once, whatever the other threads are in the middle of. A later call makes good what one of them
    /// has sent meanwhile. Threads: any, also in a signal handler.
    static void halt_all(std::span<Transmitter* const> all) noexcept;

    /// Threads: any.
    [[nodiscard]] bool busy() const noexcept;
    [[nodiscard]] WireBits bits() const noexcept { return wire_.bits(); }
    [[nodiscard]] std::span<const std::unique_ptr<Output>> outputs() const noexcept { return outputs_; }

private:
    [[nodiscard]] IWaker& waker_for(detail::Sender sender) noexcept;
    void wake() noexcept override;
    void warm_up() const noexcept override;
    Time drain() noexcept;
    bool try_to_finish(bool gives_up) noexcept;
    bool try_to_halt(bool waits_for_turn, bool calls_users_code) noexcept;
    void note_sent(const Frame& frame, Time now) noexcept;
    void answer_requests() noexcept;
    bool send_queued(Output& output) noexcept;
    bool forward_below(std::uint32_t key, Time now) noexcept;
    template <class Source>
    bool send(Source& source, const Frame& frame) noexcept;

    IBus& bus_;
    const Health& health_;
    const Clock& clock_;
    IWaker& channel_;
    Tap* tap_;
    bool is_live_;
    std::vector<std::unique_ptr<Output>> outputs_;  // in arbitration order
    std::vector<Route*> routes_;
    ICarrier* carrier_ = nullptr;
    Turn turn_;
    Time channel_due_ = never;  // when the channel will step by itself
    Time blocked_since_ = never;
    std::atomic<bool> is_stopping_{false};
    bool has_stopped_outputs_ = false;
    std::atomic<bool> has_finished_{false};
    std::atomic<bool> is_halted_{false};
    std::atomic<const void*> halter_{nullptr};  // the call of halt_all() that has the next two
    bool halter_has_turn_ = false;
    std::size_t halted_outputs_ = 0;  // twice over: first those that call no user's code
    WireUse wire_;
};

}  // namespace executor::can
