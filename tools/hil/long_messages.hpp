#pragma once

#include <map>

#include "can/transport/j1939_outbox.hpp"
#include "tools/hil/rig.hpp"

namespace executor::hil {

/// The other J1939 nodes' side of the transfers on one bus. Threads: one.
class LongMessages {
public:
    LongMessages() = default;
    LongMessages(const LongMessages&) = delete;
    LongMessages& operator=(const LongMessages&) = delete;

    void post(const can::Frame& message, Duration now) {
        const auto heading = can::j1939::Heading::of(message.id);
        Node& node = nodes_.try_emplace(heading.source, counters_).first->second;
        node.outbox.post(heading, can::bytes_of(message), true);
        node.time = std::max(node.time, now);
        node.outbox.advance(Time{node.time});
    }

    /// Returns the message that this frame completes. With `answers`, the rig is the node that the system sends to.
    [[nodiscard]] std::optional<can::Frame> hear(const BusFrame& seen, bool answers) {
        heard_at_ = seen.time();
        for (auto& [address, node] : nodes_) node.outbox.take(seen.frame);
        const std::uint8_t destination = can::j1939::destination_of(seen.frame.id);
        const bool is_ours = answers && seen.is_from_system() && destination != can::j1939::global_address;
        const auto message = joiner_.take(seen.frame, is_ours ? std::optional{destination} : std::nullopt);
        if (!message) return std::nullopt;
        can::Frame whole = message->heading.frame(message->bytes);
        whole.time = seen.frame.time;
        return whole;
    }

    [[nodiscard]] Duration next() {
        Duration next = joiner_.due() != never ? heard_at_ : to_the_end;
        for (auto& [address, node] : nodes_) next = std::min(next, node.next());
        return next;
    }

    /// Adds the frames that are due before `until`, none earlier than `from`.
    void emit(Duration from, Duration until, std::multimap<Duration, can::Frame>& frames) {
        while (joiner_.due() != never) frames.emplace(from, joiner_.poll(Time{from}));
        for (auto& [address, node] : nodes_) {
            node.time = std::max(node.time, from);
            for (node.outbox.advance(Time{from}); node.next() < until; node.outbox.advance(Time{from})) {
                node.time = node.next();
                can::IFrameSource& source = node.first();
                frames.emplace(node.time, source.poll(Time{node.time}));
                source.settle(Time{node.time}, true);
            }
        }
    }

private:
    struct Node {
        explicit Node(can::TransportCounters& counters) : outbox{counters} {}

        [[nodiscard]] can::IFrameSource& first() {
            using enum can::j1939::Outbox::Kind;
            return *outbox.source(outbox.source(broadcast)->due() <= outbox.source(connected)->due() ? broadcast
                                                                                                     : connected);
        }
        [[nodiscard]] Duration next() { return std::clamp(first().due().time_since_epoch(), time, to_the_end); }

        can::j1939::Outbox outbox;
        Duration time{};
    };

    can::TransportCounters counters_;
    can::j1939::Joiner joiner_{32, [](const auto&, std::size_t) { return true; }, counters_};
    std::map<std::uint8_t, Node> nodes_;
    Duration heard_at_{};
};

}  // namespace executor::hil
