#include "tests/hil/mirror.hpp"

namespace executor::test {
namespace {

TEST_F(Mirror, WheneverWantsAnAnswerInTimeToEachTrigger) {
    const auto steps = [](const std::string& then) {
        return Arguments{"whenever: {signal: bus.Request.Value, above: 4, then: " + then + ", within: 5ms}",
                         "set: {bus.Request.Value: 5}",
                         "wait: 50ms",
                         "set: {bus.Request.Value: 0}",
                         "wait: 50ms",
                         "set: {bus.Request.Value: 6}",
                         "wait: 50ms"};
    };
    for (const char* then :
         {"{signal: bus.Answer.Value, above: 4, below: 7}", "{field: \"reading.of[0].value\", above: 4}"}) {
        EXPECT_THAT(play(steps(then)), ends_with(0, "seen      2 times, after ", "1 passed"));
        EXPECT_THAT(play(steps(then), {"--set", "answer.throw_at=6"}), ends_with(1, "for the trigger at 0.100 s"));
    }
    EXPECT_THAT(play(steps("{message: bus.Job}")),
                ends_with(1, "then bus.Job is sent within 5 ms", "no bus.Job, for the trigger at"));
    // Each frame is a trigger, and none answers itself.
    const std::string each = "whenever: {message: bus.Request, then: {message: bus.Request}, for: 95ms, within: ";
    EXPECT_THAT(play({each + "11ms}"}), ends_with(0, "9 times, after 10 ms to 10 ms; the watch ended too soon"));
    EXPECT_THAT(play({each + "9ms}"}), ends_with(1));
}

TEST_F(Mirror, WheneverDoesNotPassWithNoTrigger) {
    const std::string step =
        "whenever: {signal: bus.Request.Value, is: 5, then: {message: bus.Result}, within: 1s, for: 50ms";
    EXPECT_THAT(play({step + "}"}), ends_with(1, "that bus.Request.Value is never 5, from 0.000 s to 0.050 s"));
    EXPECT_THAT(play({step + ", optional: true}"}), ends_with(1, "0 passed, 0 failed, 1 skipped"));
    EXPECT_THAT(play({"set: {bus.Request.Value: 5}", step + "}"}), ends_with(1, "too soon after its only trigger"));
}

TEST_F(Mirror, ComparesASignalOrAFieldWithAnotherSignal) {
    const auto ramped = [&](const std::string& watch, const Arguments& flags = {}) {
        return play({"wait: 25ms", "ramp: {signal: bus.Request.Value, to: 100, over: 1s}", watch, "wait: 1s"}, flags);
    };
    for (const char* watch : {"always: {signal: bus.Answer.Value, is: {signal: bus.Request.Value}}",
                              "never: {signal: bus.Answer.Value, above: {signal: bus.Request.Value, plus: 1}}",
                              "always: {signal: bus.Answer.Value, is: {signal: bus.Request.Value}, tolerance: 1}"}) {
        EXPECT_THAT(ramped(watch), ends_with(0, "in 100 frames"));
        EXPECT_THAT(ramped(watch, {"--set", "answer.add=2"}), ends_with(1, "seen      3 beside 1 at 0.030 s"));
    }
    const std::string field = "always: {field: \"reading.of[0].value\", is: {signal: bus.Request.Value";
    EXPECT_THAT(ramped(field + "}}"), ends_with(0, "1 passed"));
    EXPECT_THAT(ramped(field + ", times: 2}}"), ends_with(1));
    // Level is sent every 20 ms, and so is up to one request behind.
    const std::string level = "{signal: bus.Level.Value, is_not: {signal: bus.Request.Value, times: 0.1}";
    EXPECT_THAT(ramped("never: " + level + ", lag: 11ms}"), ends_with(0, "1 passed"));
    EXPECT_THAT(ramped("never: {signal: bus.Request.Value, is_not: {signal: bus.Level.Value, times: 10}}"),
                ends_with(1));
    EXPECT_THAT(ramped("always: {signal: bus.Answer.Value, below: {signal: bus.Job.Value}}"),
                ends_with(1, "no frame with bus.Job.Value to compare with"));
}

TEST_F(Mirror, ALagAllowsEarlierValuesOfTheOtherSignalForSoLong) {
    const auto with = [&](const std::string& watch) {
        return play({"set: {bus.Job.Value: 7, bus.Request.Value: 7}", "wait: 15ms", watch, "set: {bus.Job.Value: 9}",
                     "wait: 30ms", "set: {bus.Request.Value: 9}", "wait: 50ms"});
    };
    for (const std::string watch : {"always: {signal: bus.Answer.Value, is: {signal: bus.Job.Value}, lag: ",
                                    "never: {signal: bus.Answer.Value, below: {signal: bus.Job.Value}, lag: "}) {
        EXPECT_THAT(with(watch + "30ms}"), ends_with(0, "1 passed"));
        EXPECT_THAT(with(watch + "20ms}"), ends_with(1, "7 beside 9 at 0.040 s"));
    }
}

TEST_F(Mirror, ALagReachesBackBeforeItsStep) {
    const auto with = [&](const std::string& lag) {
        return play({"set: {bus.Job.Value: 0}", "wait: 50ms", "set: {bus.Job.Value: 5}", "wait: 5ms",
                     "always: {signal: bus.Answer.Value, is: {signal: bus.Job.Value}, for: 30ms, lag: " + lag + "}"});
    };
    EXPECT_THAT(with("40ms"), ends_with(0, "1 passed"));
    EXPECT_THAT(with("20ms"), ends_with(1, "0 beside 5 at 0.080 s"));
}

TEST_F(Mirror, SendsAndExpectsFramesByIdAndBytes) {
    const std::string log =
        drive({"send: {message: bus.0x101, data: 04 00}", "expect: {message: bus.0x201, data: 05 .., within: 50ms}",
               "send: {message: bus.0x00000123, data: AB, every: 10ms, for: 35ms}",
               "send: {message: bus.0x124, data: 00 00, remote: true}", "send: {message: bus.Job, data: 01}",
               "period: {message: bus.0x00000123, is: 10ms, for: 35ms}", "never: {message: bus.Result, for: 100ms}",
               "expect: {counter: channels.bus.inputs.Job.too_short, is: 1}"});
    EXPECT_THAT(read_text(log), testing::AllOf(HasSubstr(" 00000123#AB"), HasSubstr(" 124#R2")));
    EXPECT_EQ(frames_of(log, 0x123).size(), 4U);
    EXPECT_THAT(
        play({"send: {message: bus.0x101, data: 04 00}", "expect: {message: bus.0x201, data: 05, within: 50ms}"}),
        ends_with(1, "bus.0x201 is 05 within 50 ms", "seen      05 00 at"));
}

TEST_F(Mirror, RefusesFramesAndComparisonsThatMakeNoSense) {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"send: {message: bus.0x20000000}", "is no id"},
        {"send: {message: bus.0x1, data: 01 02 03 04 05 06 07 08 09}", "no frame of this kind has 9 bytes"},
        {"send: {message: bus.0x1, data: 1}", "not a row of bytes"},
        {"send: {message: bus.0x1, every: 10us}", "the bus is not that fast"},
        {"send: {message: bus.0x1, fd: true, remote: true}", "there is no such frame"},
        {"never: {signal: bus.Beat.Value, data: 01, for: 1s}", "only a 'message' has 'data'"},
        {"never: {signal: bus.Beat.Value, is: {signal: bus.Beat.Value}, for: 1s}", "with itself"},
        {"never: {signal: bus.Beat.Value, is: 1, lag: 1s, for: 1s}", "'lag' is for a comparison"},
        {"never: {counter: page_faults, is: {signal: bus.Beat.Value}, for: 1s}", "too seldom"},
        {"whenever: {message: bus.Job, then: {counter: page_faults, is: 1}, within: 1s, for: 1s}", "too seldom"},
        {"whenever: {message: bus.Job, within: 1s, for: 1s}", "needs 'then'"}};
    for (const auto& [step, text] : mistakes) EXPECT_THAT(play({step}), ends_with(1, "test.yaml:4:", text)) << step;
}

}  // namespace
}  // namespace executor::test
