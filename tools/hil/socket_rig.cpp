#include <fmt/core.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>

#include <deque>

#include "can/bus/socket_can_bus.hpp"
#include "src/support/stop_signals.hpp"
#include "src/support/text.hpp"
#include "tools/hil/rig.hpp"

namespace executor::hil {
namespace {

class SocketRig final : public IRig {
public:
    struct Wire {
        std::string interface;
        std::unique_ptr<can::IBus> bus;
        std::deque<can::Frame> queue{};
        Time refused_since = never;
    };

    SocketRig(std::vector<Wire> wires, double time_scale) : wires_{std::move(wires)}, time_scale_{time_scale} {}
    ~SocketRig() override { take_priority(SCHED_OTHER, 0); }

    void start() override {
        take_priority(SCHED_FIFO, 49);  // above the systems' threads, and below the interrupts'
        ::prctl(PR_SET_TIMERSLACK, 1UL);
        clock_ = Clock::slowed(time_scale_);
        origin_ = clock_.now();
    }

    Result<Duration> advance(std::span<const BusFrame> ours, Duration until, bool stops_at_frame,
                             std::vector<BusFrame>& seen) override {
        for (const BusFrame& each : ours) wires_[each.channel].queue.push_back(each.frame);
        while (!stopping) {
            // Taken first, so that every frame from before it has been read when this returns.
            const Duration now = clock_.now() - origin_;
            Duration wake_at = until;
            Duration first = until;
            for (std::size_t channel = 0; channel < wires_.size(); ++channel) {
                EXECUTOR_TRY(send_due(channel, wake_at, seen));
                EXECUTOR_TRY(receive(channel, first, seen));
            }
            if (stops_at_frame && first < until) return first;
            if (now >= until) return until;
            sleep_until(wake_at);
        }
        return Error{"it was interrupted"};
    }

    [[nodiscard]] std::vector<std::string> notes() const override {
        if (lateness_ <= std::chrono::milliseconds{5}) return {};
        return {fmt::format("the rig itself sent a frame {} late; see --time-scale", format_duration(lateness_))};
    }

private:
    /// As far as it is granted; notes() shows what that was worth.
    static void take_priority(int policy, int priority) noexcept {
        const sched_param parameter{.sched_priority = priority};
        ::sched_setscheduler(0, policy | SCHED_RESET_ON_FORK, &parameter);
    }

    Result<void> send_due(std::size_t channel, Duration& wake_at, std::vector<BusFrame>& seen) {
        Wire& wire = wires_[channel];
        for (; !wire.queue.empty(); wire.queue.pop_front()) {
            can::Frame frame = wire.queue.front();
            const Duration due = frame.time.time_since_epoch();
            const Duration now = clock_.now() - origin_;
            const can::SendResult result = due <= now ? wire.bus->send(frame) : can::SendResult::busy;
            if (result == can::SendResult::failed) {
                return Error{fmt::format("'{}' refuses a frame", wire.interface),
                             "check that it is up, and set up for CAN FD if the DBC has such messages"};
            }
            if (result == can::SendResult::busy) {
                wake_at = std::min<Duration>(wake_at, due > now ? due : now + std::chrono::microseconds{100});
                if (due <= now) wire.refused_since = std::min(wire.refused_since, monotonic_now());
                if (monotonic_now() - std::chrono::seconds{2} < wire.refused_since) return {};
                return Error{fmt::format("'{}' has taken no frame for two seconds", wire.interface),
                             "no node acknowledges: check the wiring, the termination and the bit rate"};
            }
            wire.refused_since = never;
            lateness_ = std::max(lateness_, now - due);
            frame.time = Time{now};
            seen.push_back({channel, frame, true});
        }
        return {};
    }

    Result<void> receive(std::size_t channel, Duration& first, std::vector<BusFrame>& seen) {
        can::IBus& bus = *wires_[channel].bus;
        std::array<can::Frame, 16> frames;
        while (const std::size_t count = bus.receive(frames)) {
            for (can::Frame& frame : std::span{frames}.first(count)) {
                // What a system sends as it starts counts as sent at zero.
                frame.time = Time{std::max(clock_.from_monotonic(frame.time) - origin_, Duration::zero())};
                first = std::min(first, frame.time.time_since_epoch());
                seen.push_back({channel, frame});
            }
        }
        if (bus.overflows() == 0 && bus.errors() == 0) return {};
        return Error{fmt::format("the rig has lost frames of '{}'", wires_[channel].interface),
                     "it went down, or the rig was too slow: grant it SCHED_FIFO, or raise --time-scale"};
    }

    void sleep_until(Duration time) const {
        std::vector<pollfd> waits;
        for (const Wire& wire : wires_) waits.push_back({wire.bus->descriptor(), POLLIN, 0});
        const Duration left = clock_.to_monotonic(origin_ + time) - monotonic_now();
        const timespec timeout = to_timespec(Time{std::max(left, Duration::zero())});
        ::ppoll(waits.data(), waits.size(), &timeout, nullptr);
    }

    std::vector<Wire> wires_;
    double time_scale_;
    Clock clock_;
    Time origin_{};
    Duration lateness_{};
};

}  // namespace

Result<std::unique_ptr<IRig>> open_socket_rig(const std::vector<std::string>& interfaces, double time_scale) {
    std::vector<SocketRig::Wire> wires;
    for (const std::string& interface : interfaces) {
        auto bus = can::open_socket_can(interface);
        if (!bus && ::if_nametoindex(interface.c_str()) == 0)
            return Error{bus.error().message,
                         "`ip link show type can` lists them; choose one with --interface CHANNEL=NAME"};
        EXECUTOR_TRY(bus);
        wires.push_back({interface, std::move(*bus)});
    }
    return std::make_unique<SocketRig>(std::move(wires), time_scale);
}

}  // namespace executor::hil
