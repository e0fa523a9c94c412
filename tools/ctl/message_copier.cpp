#include "tools/ctl/message_copier.hpp"

#include <fmt/format.h>

#include <set>

#include "can/codec/log/mcap_reader.hpp"
#include "src/recording/messages.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/signal_channels.hpp"

namespace executor::ctl {

MessageCopier::MessageCopier(LogStream& stream, can::LogWriter& output, bool keeps_signals)
    : stream_{stream}, output_{output}, writer_{output.mcap()}, keeps_signals_{keeps_signals} {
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
    const can::Content content = can::content_of(*message.channel);
    if (content == can::Content::run) {
        run_channel_ = message.channel;
        run_ = message.data;
    }
    if (content != can::Content::mode && content != can::Content::parameter) return;
    auto change = can::decode_event(message);
    change ? keep_standing(std::move(*change)) : void(++left_out_[message.channel]);
}

void MessageCopier::keep_standing(can::Event change) {
    constexpr std::size_t most_parameters = 65536;
    if (standing_.size() > most_parameters) return void(++lost_changes_);
    // The part that is kept does not have what has caused it.
    if (change.kind == can::Event::Kind::switched) change.kind = can::Event::Kind::mode;
    change.time = stream_.from();
    const std::string key = change.kind == can::Event::Kind::tune ? "parameter " + change.name : "mode";
    standing_[key] = std::move(change);
}

void MessageCopier::write_standing() {
    if (run_channel_ != nullptr) writer_->write(id_of(*std::exchange(run_channel_, nullptr)), stream_.from(), run_);
    for (const auto& [key, change] : standing_) write(change);
    standing_.clear();
}

void MessageCopier::write(const can::Event& change) {
    if (writer_ != nullptr)
        return writer_->write(writer_->add(can::channel_for(can::content_of(change))), change.time, encode(change));
    std::string line;
    can::append_event(line, change);
    if (!output_.append_comment(line)) ++lost_changes_;
}

void MessageCopier::copy_events(Time until) {
    while (stream_.has_event(until)) {
        can::Event event = stream_.take_event();
        const can::Content content = can::content_of(event);
        if (content != can::Content::mode && content != can::Content::parameter) {
            ++other_events_;
        } else if (stream_.is_before_selection(event.time)) {
            keep_standing(std::move(event));
        } else {
            write_standing();
            write(event);
        }
    }
}

void MessageCopier::finish() { copy_events(Time::max()); }

void MessageCopier::add(const can::LogEntry& entry) {
    copy_events(entry.frame.time);
    const can::mcap::Message* const message = entry.message;
    if (message != nullptr && stream_.is_before_selection(message->log_time)) {
        if (writer_ != nullptr) keep_if_standing(*message);
        return;
    }
    write_standing();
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
    if (lost_changes_ > 0) {
        console.warn(fmt::format("{}: {} changes of modes and parameters are left out; a .log or an .mcap keeps them",
                                 output, lost_changes_));
    }
    if (other_events_ > 0) {
        console.warn(
            fmt::format("{}: {} faults and samples are left out; only the flight recording itself replays them", output,
                        other_events_));
    }
    std::uint64_t extras = 0;
    for (const can::mcap::Reader* reader : stream_.mcap_readers()) extras += reader->extras();
    if (extras > 0)
        console.warn(
            fmt::format("{}: {} attachments or metadata records of other programs are left out", output, extras));
}

}  // namespace executor::ctl
