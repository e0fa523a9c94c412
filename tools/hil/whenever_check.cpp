#include <fmt/core.h>

#include "src/support/text.hpp"
#include "tools/hil/checks.hpp"
#include "tools/hil/meter.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

/// Each time that the trigger begins to hold, the answer must hold in time.
class WheneverCheck final : public Check {
public:
    explicit WheneverCheck(const Context& context)
        : Check{context},
          trigger_{*expectation.trigger, Meter::Other::each_value, context},
          answer_{expectation.condition, Meter::Other::any_fresh_value, context} {
        outcome_.expected = fmt::format("whenever {}, then {} within {}{}", describe(*expectation.trigger),
                                        describe(expectation.condition), format_duration(expectation.most), lasting());
    }

    void read(const Condition& condition, const std::string& value, Duration now) override {
        check_wait(now);
        const bool is_answer = &condition == &expectation.condition;
        const auto sample = (is_answer ? answer_ : trigger_).read(value, now);
        if (sample && !is_answer) return take_trigger(*sample, std::max(now, outcome_.began));
        if (sample && now >= outcome_.began) take_answer(*sample, now);
    }

    void close(Duration now) override {
        check_wait(now);
        if (count_ > 0) {
            return decide(Verdict::passed, now,
                          fmt::format("{} time{}, after {} to {}{}", count_, count_ == 1 ? "" : "s",
                                      format_duration(shortest_), format_duration(longest_),
                                      since_ ? "; the watch ended too soon for that of " + show_time(*since_) : ""));
        }
        if (since_) {
            return decide(
                Verdict::failed, now,
                fmt::format("that the watch ended too soon after its only trigger, at {}", show_time(*since_)));
        }
        decide(
            expectation.is_optional ? Verdict::skipped : Verdict::failed, now,
            fmt::format("that {}, from {} to {}{}", describe(*expectation.trigger, "never"), show_time(outcome_.began),
                        show_time(now), expectation.is_optional ? "" : "; if that is fine, add 'optional: true'"));
    }

private:
    void see(const BusFrame& seen) override {
        // The answer first, so that a frame which only has to be sent does not answer itself.
        const auto answer = answer_.see(seen);
        const auto trigger = trigger_.see(seen);
        if (answer) take_answer(*answer, seen.time());
        if (answer && !expectation.condition.signal) held_at_.reset();
        if (trigger && trigger->kind == Meter::Sample::Kind::short_frame)
            return decide(Verdict::failed, seen.time(),
                          fmt::format("{} at {}", trigger_.text(), show_time(seen.time())));
        if (trigger) take_trigger(*trigger, seen.time());
    }

    void pass(Duration now) override { check_wait(now); }

    void take_trigger(const Meter::Sample& sample, Duration now) {
        const bool is_event = expectation.trigger->message && !expectation.trigger->signal;
        const bool held = std::exchange(trigger_holds_, sample.holds);
        if (!sample.holds || (held && !is_event)) return;
        if (!since_) since_ = now;
        ++waiting_;
        // The mode is a state. A value counts if it is of this very moment.
        if (held_at_ && (expectation.condition.is_mode || *held_at_ >= now)) measure(now);
    }

    void take_answer(const Meter::Sample& sample, Duration now) {
        held_at_ = sample.holds ? std::optional{now} : std::nullopt;
        answered_at_ = now;
        if (sample.holds && since_) measure(now);
    }

    void measure(Duration now) {
        const Duration interval = std::max(now - *std::exchange(since_, std::nullopt), Duration::zero());
        plot_.add(now, in_seconds(interval) * 1000);
        shortest_ = count_ == 0 ? interval : std::min(shortest_, interval);
        longest_ = std::max(longest_, interval);
        count_ += std::exchange(waiting_, 0);
    }

    void check_wait(Duration now) {
        if (!since_ || now <= *since_ + expectation.most || is_decided()) return;
        const std::string answer = answered_at_ ? fmt::format("{} at {}", answer_.text(), show_time(*answered_at_))
                                                : "no " + subject_of(expectation.condition);
        decide(Verdict::failed, *since_ + expectation.most,
               fmt::format("{}, for the trigger at {}", answer, show_time(*since_)));
    }

    Meter trigger_;
    Meter answer_;
    bool trigger_holds_ = false;
    std::optional<Duration> since_;  // the oldest trigger that waits
    std::uint64_t waiting_ = 0;
    std::optional<Duration> answered_at_;  // these two: of the latest sample of the answer
    std::optional<Duration> held_at_;
    std::uint64_t count_ = 0;
    Duration shortest_{};
    Duration longest_{};
};

}  // namespace

std::unique_ptr<Check> make_whenever_check(const Check::Context& context) {
    return std::make_unique<WheneverCheck>(context);
}

}  // namespace executor::hil
