#include "src/recording/messages.hpp"

#include <fmt/core.h>

#include <array>

#include "src/ros/cdr.hpp"
#include "src/ros/msg_text.hpp"
#include "src/support/text.hpp"

namespace executor::can {
namespace {

struct MessageType {
    std::string_view topic;
    std::string_view name;
    std::string_view definition;
};

/// By their Content. The log is that of ROS 2, which viewers know.
constexpr std::array message_types{
    MessageType{"/executor/run", "executor_msgs/msg/Run", R"(bool has_ended
string system
uint64 hash  # of its configuration
string settings  # its --set flags
uint64 missing  # frames, samples and events that the recorder could not keep so far
)"},
    MessageType{"/executor/mode", "executor_msgs/msg/ModeChange", R"(string mode
bool is_ordered  # from outside
bool is_held  # nothing in the system can leave it
)"},
    MessageType{"/executor/parameters", "executor_msgs/msg/ParameterChange", "string name\nstring value\n"},
    MessageType{"/rosout", "rcl_interfaces/msg/Log", R"(builtin_interfaces/Time stamp
uint8 level
string name
string msg
string file
string function
uint32 line
)"},
    MessageType{"/stamp", "executor_msgs/msg/SampleStamp", R"(bool valid  # if so, the sample follows on its topic
int64 first_frame_ns  # the times of the frames behind it
int64 last_frame_ns
)"}};

constexpr const char* topic_key = "executor_topic";
constexpr const char* layout_key = "layout_hash";

const MessageType& type_of(Content content) { return message_types.at(static_cast<std::size_t>(content)); }

std::string layout_hash_text(const ipc::detail::TopicConfig& topic) {
    return fmt::format("{:016x}", topic.layout_hash);
}

/// A port's name has its channel's before a dot.
std::string ros_topic(const ipc::detail::TopicConfig& topic) {
    std::string name = fmt::format("/{}", topic.name);
    std::ranges::replace(name, '.', '/');
    return name;
}

std::string first_difference(std::string_view recorded, std::string_view own) {
    const auto shown = [](std::string_view line) {
        return line.empty() || line[0] == '=' ? "no further field" : fmt::format("'{}'", excerpt(line));
    };
    while (!recorded.empty() || !own.empty()) {
        const std::string_view before = take_until(recorded, '\n');
        const std::string_view now = take_until(own, '\n');
        if (before != now) return fmt::format("it had {} where it now has {}", shown(before), shown(now));
    }
    return "a name's spelling, an array's dimensions or an alignment differs";
}

}  // namespace

Content content_of(const mcap::Channel& channel) noexcept {
    for (std::size_t i = 0; i < message_types.size(); ++i) {
        if (channel.has_ros_type(message_types[i].name)) return static_cast<Content>(i);
    }
    return channel.schema && !channel.value_of(layout_key).empty() ? Content::sample : Content::other;
}

std::string_view topic_of(const mcap::Channel& channel) noexcept { return channel.value_of(topic_key); }

mcap::Channel channel_for(Content content) {
    const MessageType& type = type_of(content);
    std::string definition{type.definition};
    if (content == Content::log)
        definition += ros::part_heading("builtin_interfaces/Time") + "int32 sec\nuint32 nanosec\n";
    return mcap::ros_channel(type.topic, type.name, definition);
}

mcap::Channel stamp_channel(const ipc::detail::TopicConfig& topic) {
    const MessageType& type = type_of(Content::stamp);
    return mcap::ros_channel(ros_topic(topic).append(type.topic), type.name, type.definition,
                             {{topic_key, std::string{topic.name}}});
}

mcap::Channel sample_channel(const ipc::detail::TopicConfig& topic, const ros::Layout& layout) {
    return mcap::ros_channel(ros_topic(topic), ros::type_name(layout), ros::msg_text_with_parts(layout),
                             {{topic_key, std::string{topic.name}}, {layout_key, layout_hash_text(topic)}});
}

Result<void> check_type(const mcap::Channel& channel, const ipc::detail::TopicConfig& topic,
                        const ros::Layout& layout) {
    if (channel.value_of(layout_key) == layout_hash_text(topic)) return {};
    return Error{fmt::format("the type of '{}' has changed since the recording: {}", topic.name,
                             first_difference(channel.schema->data, ros::msg_text_with_parts(layout))),
                 "replay it with a program that has the type as it was; `executor-ctl convert` to a .log keeps only "
                 "the frames"};
}

Content content_of(const Event& event) noexcept {
    using enum Event::Kind;
    if (event.kind >= mode) return Content::mode;
    if (event.kind == sample || event.kind == invalid) return Content::stamp;
    return event.kind == tune ? Content::parameter : (event.kind == log ? Content::log : Content::other);
}

std::string encode(const Event& event) {
    std::string bytes;
    ros::CdrWriter cdr{bytes};
    const Content content = content_of(event);
    if (content == Content::stamp) {
        cdr.put(event.kind == Event::Kind::sample);
        cdr.put(event.first_frame);
        cdr.put(event.last_frame);
    } else if (content == Content::mode) {
        cdr.put_text(event.name);
        cdr.put(event.kind != Event::Kind::switched);
        cdr.put(event.kind == Event::Kind::hold);
    } else if (content == Content::parameter) {
        cdr.put_text(event.name);
        cdr.put_text(event.text);
    } else {
        constexpr std::uint8_t info = 20;
        const timespec time = to_timespec(event.time);
        cdr.put(static_cast<std::int32_t>(time.tv_sec));
        cdr.put(static_cast<std::uint32_t>(time.tv_nsec));
        cdr.put(info);
        for (const std::string_view text : {std::string_view{event.name}, std::string_view{event.text}, {}, {}})
            cdr.put_text(text);
        cdr.put(std::uint32_t{0});
    }
    return bytes;
}

std::string encode(const RunState& run) {
    std::string bytes;
    ros::CdrWriter cdr{bytes};
    cdr.put(run.has_ended);
    cdr.put_text(run.system);
    cdr.put(run.hash);
    cdr.put_text(run.settings);
    cdr.put(run.missing);
    return bytes;
}

Result<Event> decode_event(const mcap::Message& message) {
    using enum Event::Kind;
    ros::CdrReader cdr{message.data};
    Event event{.time = message.log_time, .kind = tune};
    const Content content = content_of(*message.channel);
    if (content == Content::stamp) {
        event.kind = cdr.get_bool() ? sample : invalid;
        event.name = topic_of(*message.channel);
        for (Time* time : {&event.first_frame, &event.last_frame}) *time = Time{Duration{cdr.get<std::int64_t>()}};
    } else if (content == Content::mode) {
        event.name = cdr.get_text();
        event.kind = cdr.get_bool() ? mode : switched;
        if (cdr.get_bool()) event.kind = hold;
    } else {
        event.name = cdr.get_text();
        event.text = cdr.get_text();
    }
    if (!cdr.is_whole()) return undecodable(message);
    return event;
}

Result<RunState> decode_run(const mcap::Message& message) {
    ros::CdrReader cdr{message.data};
    RunState run{cdr.get_bool(), std::string{cdr.get_text()}, cdr.get<std::uint64_t>(), std::string{cdr.get_text()},
                 cdr.get<std::uint64_t>()};
    if (!cdr.is_whole()) return undecodable(message);
    return run;
}

Error undecodable(const mcap::Message& message) {
    return {fmt::format("a message on '{}' does not fit its schema", excerpt(message.channel->topic)),
            "check the program that wrote it; `executor-ctl convert` to a .log keeps only the frames"};
}

}  // namespace executor::can
