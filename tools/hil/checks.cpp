#include "tools/hil/checks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "can/codec/decoder.hpp"
#include "src/support/text.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

using Expected = Expectation::Kind;

std::string lasting(const Expectation& expectation) {
    if (expectation.kind != Expected::expect)
        return expectation.length == to_the_end ? ", until the end" : ", for " + format_duration(expectation.length);
    return expectation.length > Duration::zero() ? " within " + format_duration(expectation.length) : "";
}

std::string subject_of(const Condition& condition) {
    return condition.signal ? condition.signal->name
                            : (condition.message ? condition.message->name : condition.counter);
}

/// `expect`, `never` and `always`.
class ValueCheck final : public Check {
public:
    explicit ValueCheck(const Context& context) : Check{context} {
        const model::Output* output = condition_.message ? output_of(context.system, *condition_.message) : nullptr;
        is_cyclic_output_ = output != nullptr && output->period > Duration::zero();
        std::vector<std::string> parts;
        const std::string tolerance = condition_.tolerance ? " +/- " + condition_.tolerance->text : "";
        if (condition_.is) parts.push_back(condition_.is->text + tolerance);
        if (condition_.is_not) parts.push_back("other than " + condition_.is_not->text + tolerance);
        if (condition_.above) parts.push_back("above " + condition_.above->text);
        if (condition_.below) parts.push_back("below " + condition_.below->text);
        if (condition_.rises_by) parts.push_back("up by at least " + condition_.rises_by->text);
        if (parts.empty()) parts.emplace_back("sent");
        const char* const when =
            expectation.kind == Expected::expect ? "" : (expectation.kind == Expected::never ? "never " : "always ");
        outcome_.expected =
            fmt::format("{} is {}{}{}", subject_of(condition_), when, fmt::join(parts, " and "), lasting(expectation));
    }

    void see(const BusFrame& seen) override {
        if (!condition_.message || !condition_.message->matches(seen.channel, seen.frame)) return;
        has_frames_ = true;
        if (seen.frame.length < condition_.message->message->length) return see_short_frame(seen);
        if (!condition_.signal) {
            plot_.add(seen.time(), 1);
            return judge(true, "a frame", seen.time());
        }
        const can::dbc::Signal& signal = *condition_.signal->signal;
        if (!can::dbc::is_present(*condition_.message->message, signal, seen.frame)) return;
        const std::uint64_t raw = can::detail::read_raw(seen.frame.data.data(), signal.layout);
        const Level level = level_of_raw(signal, raw);
        widen_range(level, [&] { return show_number(signal, raw); });
        judge(holds(level, [&](const Condition::Value& value) { return value.raw == raw; }), show_value(signal, raw),
              seen.time());
    }

    void read(const std::string& text, Duration now) override {
        const Level level = parse_number<Level>(text).value_or(NAN);
        if (samples_ == 0) first_ = level;
        plot_.add(now, static_cast<double>(level));
        widen_range(level, [&] { return text; });
        // An invalid sample meets only what asks about that.
        const bool is_blank = condition_.field && text == "invalid" && !(condition_.is && condition_.is->text == text);
        const auto equals = [&](const Condition::Value& value) { return value.text == text || value.level == level; };
        has_frames_ = has_frames_ || (!is_blank && now >= outcome_.began);
        judge(!is_blank && holds(level, equals), text, now);
    }

    void close(Duration now) override {
        if (expectation.kind == Expected::never && now == outcome_.began)
            return decide(Verdict::failed, now, "nothing, since the scenario ended as it began");
        const bool is_watch = expectation.kind != Expected::expect;
        if (condition_.field && (is_watch ? !has_frames_ && !expectation.allows_silence : samples_ == 0)) {
            return decide(Verdict::failed, now,
                          fmt::format("no sample of {} that has this field{}", condition_.field->topic,
                                      is_watch ? "; if that is fine, add 'allow_silence: true'" : ""));
        }
        if (samples_ == 0) return close_unseen(now);
        const std::string range =
            lowest_.level < highest_.level ? fmt::format("; from {} to {} before", lowest_.text, highest_.text) : "";
        decide(expectation.kind == Expected::expect ? Verdict::failed : Verdict::passed, now,
               fmt::format("{} at {}{}", last_, show_time(last_time_), range));
    }

private:
    /// It meets no expectation, and nothing can be said to hold of it.
    void see_short_frame(const BusFrame& seen) {
        judge(expectation.kind == Expected::never,
              fmt::format("a frame of {} bytes instead of {}", seen.frame.length, condition_.message->message->length),
              seen.time());
    }

    void close_unseen(Duration now) {
        if (expectation.kind != Expected::never) return miss(now);
        if (!expectation.allows_silence && silences_.is_ecu && !silences_.has_heard_system)
            return decide(Verdict::skipped, now, "no frame so far shows that an ECU is there");
        // The silence of a cyclic message says nothing of its signal.
        const bool is_blind = !expectation.allows_silence && condition_.signal && !has_frames_ &&
                              (is_cyclic_output_ || condition_.message->message->cycle_time > Duration::zero());
        decide(is_blind ? Verdict::skipped : Verdict::passed, now, "no frame with it");
    }

    void widen_range(Level level, const auto& text) {
        if (level < lowest_.level) lowest_ = {text(), level};
        if (level > highest_.level) highest_ = {text(), level};
    }

    [[nodiscard]] bool holds(Level level, const auto& equals) const {
        const auto is = [&](const Condition::Value& value) {
            return equals(value) ||
                   (condition_.tolerance && std::abs(level - value.level) <= condition_.tolerance->level);
        };
        return (!condition_.is || is(*condition_.is)) && (!condition_.is_not || !is(*condition_.is_not)) &&
               (!condition_.above || level > condition_.above->level) &&
               (!condition_.below || level < condition_.below->level) &&
               (!condition_.rises_by || level >= first_ + condition_.rises_by->level);
    }

    void judge(bool holds, const std::string& text, Duration time) {
        ++samples_;
        last_ = text;
        last_time_ = time;
        if (holds == (expectation.kind == Expected::always)) return;
        decide(expectation.kind == Expected::expect ? Verdict::passed : Verdict::failed, time,
               fmt::format("{} at {}", text, show_time(time)));
    }

    const Condition& condition_ = expectation.condition;
    bool is_cyclic_output_ = false;
    bool has_frames_ = false;  // or valid samples
    std::uint64_t samples_ = 0;
    Level first_ = 0;
    Condition::Value lowest_{"", HUGE_VALL};
    Condition::Value highest_{"", -HUGE_VALL};
    std::string last_;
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
                            lasting(expectation);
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
        outcome_.expected =
            fmt::format("{} has the right counters and checksums{}", message_.name, lasting(expectation));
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
    if (due_) due_->see(frame);
    see(frame);
}

void Check::pass_time(Duration now) {
    if (auto lapse = due_ && !is_decided_ ? due_->check(now) : std::nullopt)
        decide(Verdict::failed, lapse->time, std::move(lapse->text));
}

void Check::decide(Verdict verdict, Duration time, std::string seen) {
    if (std::exchange(is_decided_, true)) return;
    outcome_.verdict = verdict;
    outcome_.decided = time;
    outcome_.seen = std::move(seen);
}

void Check::miss(Duration now) {
    const std::string& name = expectation.from ? expectation.from->name : subject_of(expectation.condition);
    decide(expectation.is_optional ? Verdict::skipped : Verdict::failed, now,
           fmt::format("no frame with {} from {} to {}", name, show_time(outcome_.began), show_time(now)));
}

std::unique_ptr<Check> make_check(const Check::Context& context, const Protector::AskProgram& ask) {
    if (context.expectation.kind <= Expected::always) return std::make_unique<ValueCheck>(context);
    if (context.expectation.kind == Expected::protection) return std::make_unique<ProtectionCheck>(context, ask);
    return std::make_unique<IntervalCheck>(context);
}

}  // namespace executor::hil
