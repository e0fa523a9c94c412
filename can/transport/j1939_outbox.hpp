#pragma once

#include <deque>

#include "can/transport/j1939.hpp"

namespace executor::can::j1939 {

/// The messages that wait for a sender. A frame does not wait for a transfer, nor a broadcast for a connection.
/// Threads: one at a time. Realtime: unsafe.
class Outbox {
public:
    explicit Outbox(TransportCounters& counters) : counters_{counters} {}

    /// With `is_state`, it takes the place of one that says the same of an earlier time.
    void post(const Heading& heading, Bytes bytes, bool is_state) {
        std::deque<Waiting>& queue = lane_for(heading, bytes.size()).queue;
        const auto is_alike = [&](const Waiting& other) {
            return other.heading.id() == heading.id() && other.heading.destination == heading.destination;
        };
        if (const auto earlier = std::ranges::find_if(queue, is_alike); is_state && earlier != queue.end()) {
            earlier->bytes.assign(bytes.begin(), bytes.end());
            return counters_.interrupted.add();
        }
        if (queue.size() >= most_waiting || bytes.size() > longest_message) return counters_.refused.add();
        queue.push_back({heading, {bytes.begin(), bytes.end()}});
    }
    [[nodiscard]] std::size_t frames_waiting() const noexcept { return lanes_[single].queue.size(); }
    [[nodiscard]] bool has_room() const noexcept {
        return std::ranges::all_of(lanes_, [](const Lane& lane) { return lane.queue.size() < most_waiting / 2; });
    }

    /// The peers' answers.
    void take(const Frame& frame) noexcept { lanes_[connected].sender.take(frame); }
    /// Ends what has waited too long, and begins what can. Returns when to call it again.
    Time advance(Time now) {
        const Time timeout = lanes_[connected].sender.expire(now);
        for (auto& [sender, queue] : lanes_) {
            if (queue.empty() || !sender.is_idle()) continue;
            sender.send({queue.front().heading, queue.front().bytes});
            queue.pop_front();
        }
        return timeout;
    }
    void fall_silent() noexcept {
        for (auto& [sender, queue] : lanes_) {
            sender.fall_silent();
            counters_.interrupted.add(queue.size());
            queue.clear();
        }
    }

    enum Kind : std::uint8_t { broadcast, single, connected };
    [[nodiscard]] IFrameSource* source(Kind kind) noexcept { return &lanes_[kind].sender; }

private:
    static constexpr std::size_t most_waiting = 64;

    struct Waiting {
        Heading heading;
        std::vector<std::uint8_t> bytes;
    };
    struct Lane {
        Sender sender;
        std::deque<Waiting> queue{};
    };

    Lane& lane_for(const Heading& heading, std::size_t size) noexcept {
        return lanes_[size <= 8 ? single : (heading.destination == global_address ? broadcast : connected)];
    }

    TransportCounters& counters_;
    std::array<Lane, 3> lanes_{Lane{Sender{counters_}}, Lane{Sender{counters_}}, Lane{Sender{counters_}}};
};

}  // namespace executor::can::j1939
