#pragma once

#include <array>
#include <deque>
#include <map>
#include <string>

#include "can/bus/replay.hpp"
#include "can/codec/log/mcap_writer.hpp"
#include "src/recording/messages.hpp"
#include "src/topic/sample_tap.hpp"

namespace executor::can {

/// Makes messages of a system's samples and events, and holds each until the frames before it are written. The times
/// that it takes are the clock's. Threads: set-up, then its LogRecorder's, unless noted. Realtime: unsafe.
class MessageRecorder {
public:
    MessageRecorder(RunState run, std::span<const ipc::detail::FieldConfig> fields)
        : run_{std::move(run)}, layouts_{run_.system, fields} {}

    /// For the topic's writer to fill. `topic` must outlive this object.
    [[nodiscard]] ipc::SampleTap& tap(const ipc::detail::TopicConfig& topic);
    /// Names every channel, so that a replay knows the topics from the start.
    void declare(mcap::Writer& writer);
    void start(const LogTimeline& timeline);

    void add(Event event);
    /// Empties the taps. `missing` is all that the recording lacks so far.
    void collect(Time now, std::uint64_t missing);
    void end(Time time);
    /// `log_time` is the log's.
    void write_until(Time log_time, mcap::Writer& writer);

    /// Threads: any.
    [[nodiscard]] std::uint64_t lost_samples() const noexcept;
    /// Of the topics that lost some.
    [[nodiscard]] std::string names_of_lossy() const;

private:
    struct Source {
        Source(const ipc::detail::TopicConfig& config, const ros::Layout& type, std::size_t capacity)
            : topic{config}, layout{type}, tap{config.size, capacity} {}

        const ipc::detail::TopicConfig& topic;
        const ros::Layout& layout;
        ipc::SampleTap tap;
        std::uint16_t stamps = 0;
        std::uint16_t samples = 0;
    };
    struct Pending {
        std::uint16_t channel;
        std::string data;
    };

    void add_run(Time time);

    RunState run_;
    ros::Layouts layouts_;
    LogTimeline timeline_;
    std::deque<Source> sources_;
    std::array<std::uint16_t, static_cast<std::size_t>(Content::stamp)> channels_{};  // by Content
    std::multimap<Time, Pending> pending_;
};

}  // namespace executor::can
