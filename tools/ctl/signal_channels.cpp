#include "tools/ctl/signal_channels.hpp"

#include <fmt/core.h>

#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

constexpr const char* decoded_key = "decoded_id";

}  // namespace

bool SignalChannels::has_made(const can::mcap::Channel& channel) noexcept {
    return !channel.value_of(decoded_key).empty();
}

void SignalChannels::add_channel(const SignalChoice::Stream& stream) {
    std::string properties;
    while (keys_.size() < choice_.series().size()) {
        const can::dbc::Signal& signal = *choice_.series()[keys_.size()].signal;
        properties += fmt::format(R"({}{}{{"type":"number","description":{}}})", properties.empty() ? "" : ",",
                                  keys_.emplace_back(json_quoted(signal.name) + ':'), json_quoted(signal.unit));
    }
    // A J1939 message has a channel for each sender.
    const can::dbc::Message& message = *stream.message;
    const std::string name = message.name + (message.j1939 ? '_' + stream.id : "");
    const auto schema = std::make_shared<can::mcap::Schema>(
        can::mcap::Schema{stream.interface + '.' + name, "jsonschema",
                          fmt::format(R"({{"type":"object","properties":{{{}}}}})", properties)});
    channels_.push_back(writer_.add({can::mcap::topic_of_frames(stream.interface + '/' + name),
                                     "json",
                                     schema,
                                     {{"interface", stream.interface}, {decoded_key, stream.id}}}));
}

void SignalChannels::add(const can::LogEntry& entry) {
    const SignalChoice::Stream* const stream = choice_.find(entry);
    if (stream == nullptr) return;
    if (stream->index == channels_.size()) add_channel(*stream);
    text_ = "{";
    stream->for_each_present(entry.frame, [&](const SignalChoice::Stream::Member& member) {
        const can::dbc::Value value = can::dbc::value_of(*member.signal, entry.frame);
        if (!std::isfinite(number_of<double>(value))) return;  // JSON has no such numbers
        if (text_.size() > 1) text_ += ',';
        text_ += keys_[member.series];
        append_value(text_, value);
    });
    writer_.write(channels_[stream->index], entry.frame.time, text_ += '}');
}

}  // namespace executor::ctl
