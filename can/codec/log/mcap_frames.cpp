// Frames as the messages of an MCAP file: a channel for each interface.

#include <algorithm>

#include "can/codec/frame_rules.hpp"
#include "can/codec/log/format.hpp"
#include "can/codec/log/mcap_reader.hpp"
#include "can/codec/log/mcap_writer.hpp"
#include "src/ros/cdr.hpp"

namespace executor::can {

mcap::Channel mcap::ros_channel(std::string_view topic, std::string_view type, std::string_view definition,
                                Metadata metadata) {
    std::string name;
    for (const char c : topic) {
        const bool is_digit = c >= '0' && c <= '9';
        const bool is_allowed = is_digit || c == '/' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        if (is_digit && name.ends_with('/')) name += '_';
        name += is_allowed ? c : '_';
    }
    metadata.emplace_back("offered_qos_profiles", "");
    return {std::move(name), "cdr",
            std::make_shared<Schema>(Schema{std::string{type}, "ros2msg", std::string{definition}}),
            std::move(metadata)};
}

std::string mcap::topic_of_frames(std::string_view interface) {
    return ros_channel(std::string{"/can/"}.append(interface), {}, {}).topic;
}

namespace logs {
namespace {

constexpr std::string_view frame_type = "executor_msgs/msg/CanFrame";
constexpr std::string_view frame_definition = R"(uint32 id  # of an error frame, SocketCAN's error class
bool extended
bool remote
bool error
bool fd
bool bit_rate_switch
bool error_state
bool sent  # by the recorder's own node
uint8[<=64] data  # of a remote frame, as many zeros as it asks for
)";

class McapEncoder final : public IEncoder {
public:
    void append(std::string& /*bytes*/, const LogEntry& entry, Measurement& /*measurement*/) override {
        const Frame& frame = entry.frame;
        const std::array<bool, 7> flags{frame.extended,        frame.remote,      frame.error, frame.fd,
                                        frame.bit_rate_switch, frame.error_state, entry.sent};
        ros::CdrWriter cdr{message_};
        cdr.put(frame.id);
        cdr.put(flags.data(), 1, flags.size());
        cdr.put(std::uint32_t{frame.length});
        cdr.put(frame.data.data(), 1, frame.length);
        writer_.write(channel_of(entry.interface), frame.time, message_);
    }

    void declare(std::string_view interface, Measurement& /*measurement*/) override { channel_of(interface); }
    void seal(std::string& bytes) override { writer_.take(bytes); }
    [[nodiscard]] mcap::Writer* mcap() noexcept override { return &writer_; }

private:
    std::uint16_t channel_of(std::string_view interface) {
        for (const auto& [name, id] : channels_) {
            if (name == interface) return id;
        }
        const mcap::Channel channel = mcap::ros_channel(mcap::topic_of_frames(interface), frame_type, frame_definition,
                                                        {{"interface", std::string{interface}}});
        return channels_.emplace_back(interface, writer_.add(channel)).second;
    }

    mcap::Writer writer_;
    std::vector<std::pair<std::string, std::uint16_t>> channels_;
    std::string message_;
};

class McapParser final : public IParser {
public:
    Result<bool> next(Source& source, LogEntry& entry) override {
        while (true) {
            if (auto found = reader_.next(source, message_); !found || !*found) return found;
            entry.frame.time = message_.log_time;
            if (message_.channel->has_ros_type(frame_type)) break;
            if (!gives_messages) continue;
            entry.message = &message_;
            return true;
        }
        if (read_frame(entry)) return true;
        return Error{position(source) + ": a message of " + std::string{frame_type} + " is no possible frame",
                     "check the program that wrote it; the file's schema says what a frame consists of"};
    }

    [[nodiscard]] std::string position(const Source& source) const override { return reader_.position(source); }
    [[nodiscard]] const mcap::Reader* mcap() const noexcept override { return &reader_; }

private:
    bool read_frame(LogEntry& entry) const {
        const std::string_view topic = message_.channel->topic;
        entry.interface = message_.channel->value_of("interface");
        if (entry.interface.empty()) entry.interface = topic.substr(topic.rfind('/') + 1);
        Frame& frame = entry.frame;
        ros::CdrReader cdr{message_.data};
        frame.id = cdr.get<std::uint32_t>();
        frame.extended = cdr.get_bool();
        frame.remote = cdr.get_bool();
        frame.error = cdr.get_bool();
        frame.fd = cdr.get_bool();
        frame.bit_rate_switch = cdr.get_bool() && frame.fd;
        frame.error_state = cdr.get_bool() && frame.fd;
        entry.sent = cdr.get_bool();
        frame.length = static_cast<std::uint8_t>(cdr.get_count(frame.fd ? frame.data.size() : 8));
        cdr.get(frame.data.data(), 1, frame.length);
        if (frame.remote) frame.data = {};
        // Other formats could not write a name with a blank or a line's end in it.
        const auto is_visible = [](unsigned char c) { return c > ' '; };
        return cdr.is_whole() && is_wire_length(frame.length) && !(frame.fd && frame.remote) &&
               frame.id <= (frame.extended || frame.error ? max_extended_id : max_standard_id) &&
               !entry.interface.empty() && std::ranges::all_of(entry.interface, is_visible);
    }

    mcap::Reader reader_{remarks};
    mcap::Message message_;
};

}  // namespace

std::unique_ptr<IParser> make_mcap_parser() { return std::make_unique<McapParser>(); }
std::unique_ptr<IEncoder> make_mcap_encoder() { return std::make_unique<McapEncoder>(); }

}  // namespace logs
}  // namespace executor::can
