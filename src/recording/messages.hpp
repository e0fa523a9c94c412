#pragma once

#include <string>

#include <executor/ipc/detail/config.hpp>

#include "can/codec/log/mcap.hpp"
#include "src/recording/event.hpp"
#include "src/ros/layout.hpp"

/// What a system's MCAP recording has besides frames. docs/mcap.md has the format. Threads: any. Realtime: unsafe.
namespace executor::can {

enum class Content : std::uint8_t { run, mode, parameter, log, stamp, sample, other };

/// Comes at the start, after a loss, and at the end.
struct RunState {
    bool has_ended = false;
    std::string system{};
    std::uint64_t hash = 0;     ///< of its configuration
    std::string settings{};     ///< as a FlightLog's
    std::uint64_t missing = 0;  ///< frames, samples and events that the recorder could not keep so far
};

[[nodiscard]] Content content_of(const mcap::Channel& channel) noexcept;
/// The system's name for the topic of a stamp or a sample.
[[nodiscard]] std::string_view topic_of(const mcap::Channel& channel) noexcept;

/// For the first four contents.
[[nodiscard]] mcap::Channel channel_for(Content content);
[[nodiscard]] mcap::Channel stamp_channel(const ipc::detail::TopicConfig& topic);
[[nodiscard]] mcap::Channel sample_channel(const ipc::detail::TopicConfig& topic, const ros::Layout& layout);
/// Fails, with the first difference, unless the channel's samples are of the topic's type.
Result<void> check_type(const mcap::Channel& channel, const ipc::detail::TopicConfig& topic, const ros::Layout& layout);

/// Of a sample, that is its stamp. `other` if no channel has such events.
[[nodiscard]] Content content_of(const Event& event) noexcept;
[[nodiscard]] std::string encode(const Event& event);
[[nodiscard]] std::string encode(const RunState& run);

/// Of a mode, a parameter or a stamp.
[[nodiscard]] Result<Event> decode_event(const mcap::Message& message);
[[nodiscard]] Result<RunState> decode_run(const mcap::Message& message);
/// For a message that is not what its schema says.
[[nodiscard]] Error undecodable(const mcap::Message& message);

}  // namespace executor::can
