#include "tools/hil/checks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/support/text.hpp"
#include "tools/hil/meter.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

using Expected = Expectation::Kind;

Meter::Other other_for(Expected kind) {
    if (kind == Expected::expect) return Meter::Other::any_fresh_value;
    return kind == Expected::never ? Meter::Other::each_value : Meter::Other::any_value;
}

/// `expect`, `never` and `always`.
class ValueCheck final : public Check {
public:
    explicit ValueCheck(const Context& context)
        : Check{context}, meter_{condition_, other_for(expectation.kind), context} {
        const model::Output* output = condition_.message ? output_of(context.system, *condition_.message) : nullptr;
        is_cyclic_output_ = output != nullptr && output->period > Duration::zero();
        is_of_other_node_ =
            silences_.is_recording && condition_.message && check_sendable(context.system, *condition_.message);
        const char* const when =
            expectation.kind == Expected::expect ? "" : (expectation.kind == Expected::never ? "never" : "always");
        outcome_.expected = describe(condition_, when) + lasting();
    }

    void see(const BusFrame& seen) override {
        has_frames_ = has_frames_ || (condition_.message && condition_.message->matches(seen.channel, seen.frame));
        const auto sample = meter_.see(seen);
        if (!sample) return;
        // It meets no expectation, and nothing can be said to hold of it.
        if (sample->kind == Meter::Sample::Kind::short_frame)
            return judge(expectation.kind == Expected::never, seen.time());
        condition_.signal ? widen_range(sample->level) : plot_.add(seen.time(), 1);
        judge(sample->holds, seen.time());
    }

    void read(const Condition& /*condition*/, const std::string& text, Duration now) override {
        const auto sample = meter_.read(text, now);
        if (!sample) return;
        if (!condition_.is_mode) plot_.add(now, static_cast<double>(sample->level));
        widen_range(sample->level);
        has_frames_ = has_frames_ || (sample->kind == Meter::Sample::Kind::value && now >= outcome_.began);
        judge(sample->holds, now);
    }

    void close(Duration now) override {
        if (expectation.kind == Expected::never && now == outcome_.began)
            return decide(Verdict::failed, now, "nothing, since the scenario ended as it began");
        if (const SignalRef* other = meter_.missing())
            return decide(Verdict::failed, now, fmt::format("no frame with {} to compare with", other->name));
        const bool is_watch = expectation.kind != Expected::expect;
        if (condition_.field && (is_watch ? !has_frames_ && !expectation.allows_silence : samples_ == 0)) {
            return decide(Verdict::failed, now,
                          fmt::format("no sample of {} that has this field{}", condition_.field->topic,
                                      is_watch ? "; if that is fine, add 'allow_silence: true'" : ""));
        }
        if (samples_ == 0) return close_unseen(now);
        const std::string range =
            lowest_.level < highest_.level ? fmt::format("; from {} to {} before", lowest_.text, highest_.text) : "";
        decide(is_watch ? Verdict::passed : Verdict::failed, now,
               fmt::format("{} at {}{}{}", meter_.text(), show_time(last_time_), range,
                           is_watch && condition_.message
                               ? fmt::format(", in {} frame{}", samples_, samples_ == 1 ? "" : "s")
                               : ""));
    }

private:
    void close_unseen(Duration now) {
        if (expectation.kind != Expected::never) return miss(now);
        if (!expectation.allows_silence && silences_.is_ecu && !silences_.has_heard_system)
            return decide(Verdict::skipped, now, "no frame so far shows that an ECU is there");
        if (!expectation.allows_silence && condition_.message &&
            silences_.unrecorded.contains(condition_.message->channel))
            return decide(Verdict::skipped, now, "the recording has no frame of its channel so far");
        // The silence of a cyclic message says nothing of its signal.
        const bool is_blind =
            !expectation.allows_silence && condition_.signal && !has_frames_ &&
            (is_cyclic_output_ || is_of_other_node_ || condition_.message->message->cycle_time > Duration::zero());
        decide(is_blind ? Verdict::skipped : Verdict::passed, now, "no frame with it");
    }

    void widen_range(Level level) {
        if (level < lowest_.level) lowest_ = {meter_.number(), level};
        if (level > highest_.level) highest_ = {meter_.number(), level};
    }

    void judge(bool holds, Duration time) {
        ++samples_;
        last_time_ = time;
        if (holds == (expectation.kind == Expected::always) || is_decided()) return;
        decide(expectation.kind == Expected::expect ? Verdict::passed : Verdict::failed, time,
               fmt::format("{} at {}", meter_.text(), show_time(time)));
    }

    const Condition& condition_ = expectation.condition;
    Meter meter_;
    bool is_cyclic_output_ = false;
    bool is_of_other_node_ = false;  // in a recording, which need not have that node
    bool has_frames_ = false;        // or valid samples
    std::uint64_t samples_ = 0;
    Condition::Value lowest_{"", HUGE_VALL};
    Condition::Value highest_{"", -HUGE_VALL};
    Duration last_time_{};
};

/// `period`: from each frame to the next. `latency`: from a frame to the next of another message.
class IntervalCheck final : public Check {
public:
    explicit IntervalCheck(const Context& context) : Check{context} {
        const std::string range = expectation.least > Duration::zero()
                                      ? format_duration(expectation.least) + " to " + format_duration(expectation.most)
                                      : "at most " + format_duration(expectation.most);
        outcome_.expected = (expectation.from ? fmt::format("{} from {} to {}", range, expectation.from->name, to_.name)
                                              : fmt::format("{} between the frames of {}", range, to_.name)) +
                            lasting();
    }

    void see(const BusFrame& seen) override {
        if (to_.matches_whole(seen.channel, seen.frame)) {
            if (since_) measure(*std::exchange(since_, std::nullopt), seen.time());
            if (!has_begun_ && !expectation.from && !expectation.is_optional) check_wait(outcome_.began, seen.time());
        }
        if (!(expectation.from ? *expectation.from : to_).matches_whole(seen.channel, seen.frame)) return;
        has_begun_ = true;
        if (!since_) since_ = seen.time();  // the oldest that is unanswered
    }

    void close(Duration now) override {
        if (since_) check_wait(*since_, now);
        if (!has_begun_) return miss(now);
        if (count_ == 0) return decide(Verdict::failed, now, "too few frames to measure");
        decide(Verdict::passed, now,
               fmt::format("{} to {}, {} times", format_duration(shortest_), format_duration(longest_), count_));
    }

private:
    void measure(Duration from, Duration to) {
        const Duration interval = to - from;
        plot_.add(to, in_seconds(interval) * 1000);
        shortest_ = count_++ == 0 ? interval : std::min(shortest_, interval);
        longest_ = std::max(longest_, interval);
        if (interval >= expectation.least && interval <= expectation.most) return;
        decide(Verdict::failed, to,
               fmt::format("{}, from {} to {}", format_duration(interval), show_time(from), show_time(to)));
    }

    void check_wait(Duration from, Duration to) {
        if (to - from <= expectation.most) return;
        decide(Verdict::failed, from + expectation.most,
               fmt::format("no frame of {} from {} to {}", to_.name, show_time(from), show_time(to)));
    }

    const MessageRef& to_ = *expectation.condition.message;
    std::optional<Duration> since_;
    bool has_begun_ = false;
    std::uint64_t count_ = 0;
    Duration shortest_{};
    Duration longest_{};
};

class ProtectionCheck final : public Check {
public:
    ProtectionCheck(const Context& context, const Protector::AskProgram& ask)
        : Check{context}, protector_{*protection_of(context.system, message_), message_.channel, ask} {
        outcome_.expected = fmt::format("{} has the right counters and checksums{}", message_.name, lasting());
    }

    void see(const BusFrame& seen) override {
        if (!message_.matches(seen.channel, seen.frame)) return;
        constexpr std::array faults{"", "a gap in the counter", "a repeated counter", "a counter out of order",
                                    "a wrong checksum"};
        const auto kind = static_cast<std::size_t>(protector_.check(seen.frame).kind);
        plot_.add(seen.time(), kind == 0 ? 1 : 0);
        ++frames_;
        if (kind != 0)
            decide(Verdict::failed, seen.time(), fmt::format("{} at {}", faults[kind], show_time(seen.time())));
    }

    void close(Duration now) override {
        frames_ == 0 ? miss(now) : decide(Verdict::passed, now, fmt::format("{} sound frames", frames_));
    }

private:
    const MessageRef& message_ = *expectation.condition.message;
    Protector protector_;
    std::uint64_t frames_ = 0;
};

}  // namespace

void Check::show(const BusFrame& frame) {
    pass_time(frame.time());
    for (DueFrames& due : due_) due.see(frame);
    see(frame);
}

void Check::pass_time(Duration now) {
    pass(now);
    for (std::size_t i = 0; i < due_.size() && !is_decided_; ++i) {
        if (due_[i].is_of_other_node() && !gap_.empty()) continue;
        auto lapse = due_[i].check(now);
        if (lapse && due_[i].is_of_other_node()) {
            gap_ = std::move(lapse->text);
        } else if (lapse) {
            decide(Verdict::failed, lapse->time, std::move(lapse->text));
        }
    }
}

std::string Check::lasting() const {
    if (expectation.kind != Expected::expect)
        return expectation.length == to_the_end ? ", until the end" : ", for " + format_duration(expectation.length);
    return expectation.length > Duration::zero() ? " within " + format_duration(expectation.length) : "";
}

void Check::decide(Verdict verdict, Duration time, std::string seen) {
    if (std::exchange(is_decided_, true)) return;
    outcome_.is_open = false;
    const bool is_unproven = verdict == Verdict::passed && !gap_.empty();
    outcome_.verdict = is_unproven ? Verdict::skipped : verdict;
    outcome_.decided = time;
    outcome_.seen = std::move(is_unproven ? gap_ : seen);
}

void Check::miss(Duration now) {
    const std::string& name = expectation.from ? expectation.from->name : subject_of(expectation.condition);
    decide(expectation.is_optional ? Verdict::skipped : Verdict::failed, now,
           fmt::format("no frame with {} from {} to {}", name, show_time(outcome_.began), show_time(now)));
}

std::unique_ptr<Check> make_check(const Check::Context& context, const Protector::AskProgram& ask) {
    if (context.expectation.kind <= Expected::always) return std::make_unique<ValueCheck>(context);
    if (context.expectation.kind == Expected::whenever) return make_whenever_check(context);
    if (context.expectation.kind == Expected::protection) return std::make_unique<ProtectionCheck>(context, ask);
    return std::make_unique<IntervalCheck>(context);
}

}  // namespace executor::hil
