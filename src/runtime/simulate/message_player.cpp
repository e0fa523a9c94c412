#include "src/runtime/simulate/message_player.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/ros/sample_cdr.hpp"
#include "src/support/text.hpp"

namespace executor::runtime {

MessagePlayer::MessagePlayer(const Options& options)
    : options_{options}, layouts_{options.config.name, options.config.fields} {
    for (const ipc::detail::ImportConfig& import : options.config.imports) {
        const ipc::detail::TopicConfig& topic = options.config.topics[import.topic];
        imports_.push_back({topic, layouts_.of(topic.type, topic.size)});
    }
}

MessagePlayer::Import* MessagePlayer::import_of(const can::mcap::Channel& channel) {
    const auto found =
        std::ranges::find(imports_, can::topic_of(channel), [](const Import& import) { return import.topic.name; });
    return found != imports_.end() ? &*found : nullptr;
}

Result<bool> MessagePlayer::check_topics(const std::deque<can::mcap::Channel>& channels) {
    bool has_any = false;
    for (const can::mcap::Channel& channel : channels) {
        const Import* const import = import_of(channel);
        if (import == nullptr || can::content_of(channel) != can::Content::sample) continue;
        EXECUTOR_TRY(can::check_type(channel, import->topic, import->layout));
        has_any = true;
    }
    return has_any;
}

Result<bool> MessagePlayer::wants(const can::LogEntry& entry) {
    using enum can::Content;
    // What the system has sent, it will send again.
    if (entry.message == nullptr) return !entry.sent || !is_of_this_system();
    const can::mcap::Channel& channel = *entry.message->channel;
    const can::Content content = can::content_of(channel);
    if (content == stamp || content == sample) return feeds_imports_ && import_of(channel) != nullptr;
    if (content == mode || content == parameter) {
        if (!run_ || is_of_this_system()) return true;
        ++foreign_changes_;
    }
    if (content != run) return false;
    auto state = can::decode_run(*entry.message);
    EXECUTOR_TRY(state);
    run_ = std::move(*state);
    return true;  // so that the replay starts and ends when the recording did
}

bool MessagePlayer::has_room(Time now) {
    constexpr std::size_t most_bytes = std::size_t{32} << 20U;
    for (; !waiting_.empty() && waiting_[0].first <= now; waiting_.pop_front()) waiting_bytes_ -= waiting_[0].second;
    return waiting_bytes_ < most_bytes;
}

Result<can::Event> MessagePlayer::event_of(const can::mcap::Message& message, const Import* import) {
    if (can::content_of(*message.channel) != can::Content::sample) return can::decode_event(message);
    EXECUTOR_TRY(can::check_type(*message.channel, import->topic, import->layout));
    const Time time = message.log_time;
    const bool has_stamp = import->stamp.time == time;  // another program may have left those out
    can::Event event{.time = time,
                     .kind = can::Event::Kind::sample,
                     .name = std::string{import->topic.name},
                     .first_frame = has_stamp ? import->stamp.first_frame : time,
                     .last_frame = has_stamp ? import->stamp.last_frame : time,
                     .bytes = std::string(import->topic.size, '\0')};
    if (!ros::from_cdr(import->layout, message.data, reinterpret_cast<std::byte*>(event.bytes.data())))
        return can::undecodable(message);
    return event;
}

Result<void> MessagePlayer::play(const can::mcap::Message& message, const can::LogTimeline& timeline) {
    using enum can::Event::Kind;
    const can::Content content = can::content_of(*message.channel);
    if (content == can::Content::run) return {};
    Import* const import = import_of(*message.channel);
    const bool is_change = content == can::Content::mode || content == can::Content::parameter;
    if (!is_change && !feeds_imports_) return {};  // the first was read before that was known
    auto event = event_of(message, import);
    EXECUTOR_TRY(event);
    if (event->kind == switched) return {};
    if (content == can::Content::stamp && event->kind == sample) {
        import->stamp = std::move(*event);
        return {};
    }
    if (!is_change) import->was_played = true;
    for (Time* time : {&event->first_frame, &event->last_frame})
        *time = timeline.to_clock(std::clamp(*time, event->time - std::chrono::hours{1}, event->time));
    event->time = timeline.to_clock(event->time);
    waiting_bytes_ += waiting_.emplace_back(event->time, sizeof *event + event->bytes.size()).second;
    if (const Result<void> scheduled = injector_->schedule(std::move(*event)); !scheduled) {
        return Error{
            "a recorded change does not fit this system: " + scheduled.error().message,
            "replay it with the program that wrote it; `executor-ctl convert` to a .log keeps only the frames"};
    }
    return {};
}

std::vector<std::string> MessagePlayer::warnings() const {
    std::vector<std::string> warnings;
    for (const Import& import : imports_) {
        if (!import.was_played)
            warnings.push_back(fmt::format("the recording gave no sample of '{}'", import.topic.name));
    }
    if (!run_) return warnings;
    if (run_->missing > 0)
        warnings.push_back(fmt::format("up to {} inputs are missing from the recording", run_->missing));
    if (is_of_this_system() && run_->settings != options_.settings) {
        warnings.push_back("the recording was made with " +
                           (run_->settings.empty() ? "no --set" : excerpt(run_->settings, 1000)));
    }
    if (foreign_changes_ > 0) {
        warnings.push_back(
            fmt::format("the recording is of '{}', so its {} changes of modes and parameters were left out",
                        excerpt(run_->system), foreign_changes_));
    }
    return warnings;
}

}  // namespace executor::runtime
