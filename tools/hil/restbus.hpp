#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "tools/hil/long_messages.hpp"
#include "tools/hil/protector.hpp"
#include "tools/hil/rig.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// The other nodes: what they send and when, and how their frames share each bus. Threads: one.
class Restbus {
public:
    Restbus(const Scenario& scenario, Protector::AskProgram ask);

    /// Each acts on the frames that are due from `now` on. `curve` must outlive this object.
    /// Returns the time by which its last value is due.
    Duration play(const Curve& curve, Duration now);
    void apply(const FrameFault& fault, Duration now);
    void apply(const Flood& flood, Duration now);
    void apply(const Send& send, Duration now);
    /// Returns how long the bus is now off, since an earlier fault may outlast this one.
    Duration apply(const BusOff& bus_off, Duration now);

    /// One frame, at `now`.
    void post(const BusFrame& frame, Duration now) { buses_[frame.channel].coming.emplace(now, frame.frame); }
    /// Each frame, in the order of time. Returns the long message that it completes, if any.
    [[nodiscard]] std::optional<BusFrame> hear(const BusFrame& seen, bool answers);

    /// When the next frame takes a bus.
    [[nodiscard]] Duration next() const;
    /// The frames that take a bus before `until`, each stamped with its end.
    [[nodiscard]] std::vector<BusFrame> emit(Duration now, Duration until);

private:
    struct Playing {
        const Curve* curve;
        Duration since;
        std::uint64_t first_raw;
    };
    struct Stream {
        MessageRef of;
        Duration cycle{};  // zero: it is sent when a value is given
        std::vector<std::uint64_t> raw{};
        std::map<std::size_t, Playing> playing{};  // by signal
        const model::Input* input = nullptr;
        std::unique_ptr<Protector> protector{};
        std::uint64_t count = 0;
        std::uint64_t shown_count = 0;
        std::array<Duration, 4> faulty_until{};  // by kind
        Duration delay{};
    };
    /// One frame, again and again.
    struct Series {
        std::size_t channel;
        can::Frame frame;
        Duration gap;
        Duration due;
        Duration until;
        bool is_flood = false;
    };
    struct Bus {
        std::multimap<Duration, can::Frame> coming{};
        std::multimap<std::uint32_t, can::Frame> contending{};  // by arbitration key
        Duration free_at{};
        Duration off_until{};
        std::unique_ptr<LongMessages> transfers{};  // if its DBC has J1939

        [[nodiscard]] Duration next() const;
    };

    std::size_t stream_of(const MessageRef& message, Duration now);
    static void update(Stream& stream, Duration now);
    static void turn_page(Stream& stream, Duration now);
    void produce(Stream& stream, Duration now);
    void arbitrate(std::size_t channel, Duration until, std::vector<BusFrame>& frames);

    const Scenario& scenario_;
    const model::System& system_;
    Protector::AskProgram ask_;
    std::deque<Stream> streams_;
    std::map<std::pair<std::size_t, const can::dbc::Message*>, std::size_t> positions_;
    std::set<std::pair<Duration, std::size_t>> due_;
    std::vector<Series> series_;
    std::vector<Bus> buses_;
};

}  // namespace executor::hil
