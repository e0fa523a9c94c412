#include "src/recording/message_recorder.hpp"

#include <algorithm>
#include <bit>

#include "src/ros/sample_cdr.hpp"

namespace executor::can {

ipc::SampleTap& MessageRecorder::tap(const ipc::detail::TopicConfig& topic) {
    // For a disk that pauses: four seconds of small samples at 1 kHz, or one of a camera's.
    constexpr std::size_t mebibyte = 1U << 20U;
    const std::size_t wanted = std::clamp<std::size_t>(4 * mebibyte / topic.size, 32, 4096);
    const std::size_t capacity = std::bit_floor(std::clamp<std::size_t>(128 * mebibyte / topic.size, 2, wanted));
    return sources_.emplace_back(topic, layouts_.of(topic.type, topic.size), capacity).tap;
}

void MessageRecorder::declare(mcap::Writer& writer) {
    for (std::size_t i = 0; i < channels_.size(); ++i) channels_[i] = writer.add(channel_for(static_cast<Content>(i)));
    for (Source& source : sources_) {
        source.samples = writer.add(sample_channel(source.topic, source.layout));
        source.stamps = writer.add(stamp_channel(source.topic));
    }
}

void MessageRecorder::start(const LogTimeline& timeline) {
    timeline_ = timeline;
    add_run(timeline.clock_start);
}

void MessageRecorder::add_run(Time time) {
    pending_.emplace(timeline_.to_stamp(time),
                     Pending{channels_[static_cast<std::size_t>(Content::run)], encode(run_)});
}

void MessageRecorder::add(Event event) {
    const auto content = static_cast<std::size_t>(content_of(event));
    event.time = timeline_.to_stamp(std::max(event.time, timeline_.clock_start));
    if (content < channels_.size()) pending_.emplace(event.time, Pending{channels_[content], encode(event)});
}

void MessageRecorder::collect(Time now, std::uint64_t missing) {
    const auto frame_time = [&](Time time) {
        return time == Time{} || time == never ? Time{} : timeline_.to_stamp(time);
    };
    for (Source& source : sources_) {
        source.tap.read([&](const ipc::Stamp& stamp, std::span<const std::byte> sample) {
            const Time time = timeline_.to_stamp(std::max(stamp.committed, timeline_.clock_start));
            const Event event{.kind = stamp.valid ? Event::Kind::sample : Event::Kind::invalid,
                              .first_frame = frame_time(stamp.first_frame),
                              .last_frame = frame_time(stamp.last_frame)};
            pending_.emplace(time, Pending{source.stamps, encode(event)});
            if (!stamp.valid) return;
            ros::to_cdr(source.layout, sample.data(), pending_.emplace(time, Pending{source.samples, {}})->second.data);
        });
    }
    if (std::exchange(run_.missing, missing) != missing) add_run(now);
}

void MessageRecorder::end(Time time) {
    run_.has_ended = true;
    add_run(time);
}

void MessageRecorder::write_until(Time log_time, mcap::Writer& writer) {
    for (; !pending_.empty() && pending_.begin()->first <= log_time; pending_.erase(pending_.begin())) {
        const auto& [time, message] = *pending_.begin();
        writer.write(message.channel, time, message.data);
    }
}

std::uint64_t MessageRecorder::lost_samples() const noexcept {
    std::uint64_t lost = 0;
    for (const Source& source : sources_) lost += source.tap.lost();
    return lost;
}

std::string MessageRecorder::names_of_lossy() const {
    std::string names;
    for (const Source& source : sources_) {
        if (source.tap.lost() > 0) names.append(names.empty() ? "" : ", ").append(source.topic.name);
    }
    return names;
}

}  // namespace executor::can
