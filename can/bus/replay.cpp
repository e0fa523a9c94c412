#include "can/bus/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "can/codec/frame_rules.hpp"
#include "can/codec/log/mcap.hpp"
#include "src/support/text.hpp"

namespace executor::can {

using namespace std::chrono_literals;

Result<void> check_time_gap(const LogReader& reader, Duration gap) {
    // A recorder that reads several interfaces interleaves them a little wrongly. More than that is another recording.
    if (gap <= 1h && gap >= -1s) return {};
    return Error{fmt::format("{}: the time jumps by {}", reader.position(), format_duration(gap)),
                 "the recorder's clock was set, or two recordings were joined: split the log at this line"};
}

Result<std::unique_ptr<Replay>> Replay::open(const std::filesystem::path& log, std::vector<std::string> interfaces,
                                             IMessagePlayer* player) {
    auto reader = LogReader::open(log);
    EXECUTOR_TRY(reader);
    if (player != nullptr) reader->give_messages();
    std::unique_ptr<Replay> replay{new Replay{std::move(*reader), std::move(interfaces), player}};
    EXECUTOR_TRY(replay->read_next());
    if (replay->has_next_) {
        replay->timeline_.log_start = replay->next_time_;
        return replay;
    }
    if (replay->other_interfaces_.empty()) {
        return Error{fmt::format("the log '{}' has no frames", log.string()), "record one: candump -L any > drive.log"};
    }
    return Error{fmt::format("the log '{}' has frames on {}, but this system listens on {}", log.string(),
                             fmt::join(replay->other_interfaces_, ", "), fmt::join(replay->interfaces_, ", ")),
                 "say which is which with --interface CHANNEL=NAME"};
}

Result<bool> Replay::is_wanted() {
    if (player_ != nullptr) {
        auto wanted = player_->wants(next_);
        if (!wanted) return placed(wanted.error());
        if (!*wanted || next_.message != nullptr) return wanted;
    }
    if (next_bus_ < interfaces_.size() && interfaces_[next_bus_] == next_.interface) return true;
    next_bus_ = static_cast<std::size_t>(std::ranges::find(interfaces_, next_.interface) - interfaces_.begin());
    if (next_bus_ < interfaces_.size()) return true;
    const std::string name = excerpt(next_.interface, 20);
    if (other_interfaces_.size() < 16 && std::ranges::count(other_interfaces_, name) == 0)
        other_interfaces_.push_back(name);
    return false;
}

Result<void> Replay::read_next() {
    const bool is_first = !std::exchange(has_next_, false);
    while (true) {
        const auto read = reader_.next(next_);
        EXECUTOR_TRY(read);
        if (!*read) return {};
        const auto wanted = is_wanted();
        EXECUTOR_TRY(wanted);
        if (*wanted) break;
    }
    next_time_ = next_.frame.time;
    if (is_first) latest_ = frame_time_ = next_time_;
    if (next_time_ > latest_) EXECUTOR_TRY(check_time_gap(reader_, next_time_ - latest_));
    latest_ = std::max(latest_, next_time_);
    // A message may have been noted late, and its player puts it in order.
    if (next_.message == nullptr) {
        heard_[next_bus_] = 1;
        if (next_time_ < frame_time_) {
            EXECUTOR_TRY(check_time_gap(reader_, next_time_ - frame_time_));
            ++out_of_order_;
        }
        frame_time_ = next_time_ = std::max(next_time_, frame_time_);
    }
    has_next_ = true;
    return {};
}

/// Returns when to go on, or `never` for at once.
Time Replay::play_message(Time now) {
    constexpr std::size_t large = 65536;
    if (!player_->has_room(now)) return now + 1ms;
    const bool is_large = next_.message->data.size() > large;
    played_until_ = std::max(played_until_, next_.frame.time);
    if (const Result<void> played = player_->play(*next_.message, timeline_); !played) {
        outcome_ = placed(played.error());
        has_next_ = false;
        return never;
    }
    outcome_ = read_next();
    return is_large ? now : never;  // which took long enough to give the rest of this thread a turn
}

const LogTimeline& Replay::start(const Clock& clock, Time start, double speed, std::vector<SimulatedBus*> buses) {
    clock_ = &clock;
    buses_ = std::move(buses);
    timeline_.clock_start = start;
    timeline_.speed = speed;
    return timeline_;
}

bool Replay::Filter::passes(const Frame& frame) {
    constexpr std::size_t most_verdicts = 1U << 16U;
    if (!ids || frame.error) return true;
    if (verdicts.size() == most_verdicts) verdicts.clear();
    const auto [verdict, is_new] = verdicts.try_emplace(arbitration_key(frame.id, frame.extended));
    if (is_new) verdict->second = std::ranges::any_of(*ids, [&](const auto& id) { return id.matches(frame); });
    return verdict->second;
}

Time Replay::step() noexcept {
    constexpr auto lead = 500ms;
    const Time now = clock_->now();
    Time due = never;
    while (has_next_ && due == never) {
        Frame& frame = next_.frame;
        frame.time = timeline_.to_clock(next_time_);
        if (frame.time > now + lead) {
            due = frame.time - lead / 2;
        } else if (next_.message != nullptr) {
            due = play_message(now);
        } else if (filters_[next_bus_].passes(frame) && !buses_[next_bus_]->inject(frame)) {
            due = now + 1ms;
        } else {
            played_until_ = std::max(played_until_, frame.time);
            outcome_ = read_next();
        }
    }
    for (SimulatedBus* bus : buses_) bus->announce();
    // The log lasts until its last frame, though that may be for no one.
    if (!has_next_ && now < played_until_) due = played_until_;
    all_injected_.store(due == never, std::memory_order_release);
    return due;
}

bool Replay::finished() const noexcept {
    return all_injected_.load(std::memory_order_acquire) && std::ranges::all_of(buses_, &SimulatedBus::empty);
}

std::vector<std::string> Replay::warnings() const {
    std::vector<std::string> warnings = reader_.warnings();
    for (std::size_t i = 0; i < interfaces_.size(); ++i) {
        if (heard_[i] != 0 || other_interfaces_.empty()) continue;
        warnings.push_back(fmt::format("the log had no frame on {}, but some on {}; see --interface CHANNEL=NAME",
                                       interfaces_[i], fmt::join(other_interfaces_, ", ")));
    }
    if (out_of_order_ > 0) {
        warnings.push_back(fmt::format(
            "{} frames of the log were stamped before the frame above them, and took its time", out_of_order_));
    }
    return warnings;
}

}  // namespace executor::can
