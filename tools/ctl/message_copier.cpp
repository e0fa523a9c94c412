#include "tools/ctl/message_copier.hpp"

#include <fmt/format.h>

#include <set>

#include "can/codec/log/mcap_reader.hpp"
#include "src/recording/messages.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/signal_channels.hpp"

namespace executor::ctl {

MessageCopier::MessageCopier(const LogStream& stream, can::mcap::Writer* writer, bool keeps_signals)
    : stream_{stream}, writer_{writer}, keeps_signals_{keeps_signals} {
    // A replay looks for its topics at the start.
    for (const can::mcap::Reader* reader : stream.mcap_readers()) {
        for (const can::mcap::Channel& channel : reader->channels()) {
            if (can::content_of(channel) != can::Content::other && is_kept(channel)) id_of(channel);
        }
    }
}

bool MessageCopier::is_kept(const can::mcap::Channel& channel) const noexcept {
    return writer_ != nullptr && (keeps_signals_ || !SignalChannels::has_made(channel));
}

std::uint16_t MessageCopier::id_of(const can::mcap::Channel& channel) {
    const auto [known, is_new] = ids_.try_emplace(&channel);
    if (is_new) known->second = writer_->add(channel);
    return known->second;
}

void MessageCopier::keep_if_standing(const can::mcap::Message& message) {
    constexpr std::size_t most_parameters = 65536;
    const can::Content content = can::content_of(*message.channel);
    if (content == can::Content::run) standing_[""] = {message.channel, std::string{message.data}};
    if (content != can::Content::mode && content != can::Content::parameter) return;
    auto event = can::decode_event(message);
    if (!event || standing_.size() > most_parameters) return void(++left_out_[message.channel]);
    // The part that is kept does not have what has caused it.
    if (event->kind == can::Event::Kind::switched) event->kind = can::Event::Kind::mode;
    standing_[content == can::Content::mode ? "mode" : "parameter " + event->name] = {message.channel, encode(*event)};
}

void MessageCopier::add(const can::LogEntry& entry) {
    const can::mcap::Message* const message = entry.message;
    if (message != nullptr && stream_.is_before_selection(message->log_time)) {
        if (writer_ != nullptr) keep_if_standing(*message);
        return;
    }
    for (const auto& [key, kept] : standing_) writer_->write(id_of(*kept.channel), stream_.from(), kept.data);
    standing_.clear();
    if (message == nullptr) return;
    if (is_kept(*message->channel)) {
        writer_->write(id_of(*message->channel), *message);
    } else {
        ++left_out_[message->channel];
    }
}

void MessageCopier::warn(const std::string& output, Console& console) const {
    std::uint64_t messages = 0;
    std::set<std::string> topics;
    for (const auto& [channel, count] : left_out_) {
        messages += count;
        topics.insert(channel->topic);
    }
    if (messages > 0) {
        console.warn(fmt::format("{}: {} messages are left out, since {}: {}", output, messages,
                                 writer_ == nullptr ? "only an .mcap keeps more than frames"
                                                    : "signals are decoded anew for the chosen frames, with --dbc",
                                 excerpt(fmt::to_string(fmt::join(topics, ", ")), 200)));
    }
    std::uint64_t extras = 0;
    for (const can::mcap::Reader* reader : stream_.mcap_readers()) extras += reader->extras();
    if (extras > 0)
        console.warn(
            fmt::format("{}: {} attachments or metadata records of other programs are left out", output, extras));
}

}  // namespace executor::ctl
