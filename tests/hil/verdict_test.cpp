#include <sys/resource.h>

#include "tests/hil/mirror.hpp"

namespace executor::test {
namespace {

TEST_F(Mirror, AWatchFailsWhenTheFramesThatWereDueStayAway) {
    for (const std::string watch :
         {"always: {signal: bus.Level.Value, is: 0, for: 5s", "never: {signal: bus.Level.Value, is: 1, for: 5s"}) {
        const auto steps = [](const std::string& last) {
            return Arguments{"wait: 50ms", "delay: {message: bus.Request, by: 10s}", last};
        };
        EXPECT_THAT(play({"wait: 50ms", watch + "}"}), ends_with(0, "1 passed"));
        EXPECT_THAT(play(steps(watch + "}")), ends_with(1, "no frame of bus.Level from 0.0", "due every 20 ms"));
        EXPECT_THAT(play(steps(watch + ", allow_silence: true}")), ends_with(0, "1 passed"));
    }
}

TEST_F(Mirror, ABusOffOfTheScenariosOwnExplainsASilenceOnlyWhileItLasts) {
    const Arguments steps{"always: {signal: bus.Level.Value, is: 0}", "wait: 100ms", "bus_off: {channel: bus, for: 1s}",
                          "wait: 10s"};
    EXPECT_THAT(play(steps), ends_with(0, "1 passed"));
    EXPECT_THAT(play(joined(steps, {"silence: {node: Tester}", "wait: 1s"})), ends_with(1, "no frame of bus.Level"));
}

TEST_F(Mirror, AStimulusAtTheEndRunsWhileTheWatchesGoOn) {
    const std::string watch = "never: {signal: bus.Answer.Value, is: 400}";
    EXPECT_THAT(play({watch, "wait: 10ms", "set: {bus.Request.Value: 1}",
                      "ramp: {signal: bus.Request.Value, to: 400, over: 4s}"}),
                ends_with(1, "seen      400 at 4.0"));
    EXPECT_THAT(play({"ramp: {signal: bus.Request.Value, to: 400, over: 4s}", watch}), ends_with(1, "400 at 4.0"));
    EXPECT_THAT(play({watch, "wait: 10ms", "set: {bus.Request.Value: 400}"}), ends_with(1, "400 at 0.010"));
}

TEST_F(Mirror, TheFramesJustAfterAnAnswerAreJudgedByTheNextStep) {
    // The request and its answer are 0.3 ms apart, and the rig looks every 2 ms.
    const Arguments request{"set: {bus.Request.Value: 5}", "expect: {signal: bus.Request.Value, is: 5, within: 20ms}"};
    EXPECT_THAT(play(joined(request, {"never: {signal: bus.Answer.Value, is: 5, for: 3ms}"})),
                ends_with(1, "5 at 0.000"));
    EXPECT_THAT(play(joined(request, {"expect: {signal: bus.Answer.Value, is: 5, within: 1ms}"})), ends_with(0));
    EXPECT_THAT(play(joined(request, {"expect: {signal: bus.Answer.Value, is: 5, within: 10us}"})), ends_with(1));
    EXPECT_THAT(
        play(joined(request, {"set: {bus.Job.Value: 1}", "expect: {signal: bus.Answer.Value, is: 5, within: 1ms}"})),
        ends_with(1));
}

TEST_F(Mirror, TheFramesJustAfterACountersChangeAreJudgedByTheNextStep) {
    const Arguments job{"set: {bus.Job.Value: 1}", "expect: {counter: tasks.work.runs, rises_by: 1, within: 200ms}"};
    EXPECT_THAT(play(joined(job, {"never: {signal: bus.Result.Value, is: 2, for: 100ms}"})),
                ends_with(1, "2 at 0.020"));
    EXPECT_THAT(play(joined(job, {"expect: {signal: bus.Result.Value, is: 2, within: 100ms}"})), ends_with(0));
}

TEST_F(Mirror, ALastStimulusIsWatchedThroughItsDelayAndAnyLatencyLimit) {
    EXPECT_THAT(play({"latency: {from: bus.Job, to: bus.Result, at_most: 150ms}", "set: {bus.Job.Value: 1}",
                      "wait: 100ms", "slow: {stage: work, takes: 90ms}", "set: {bus.Job.Value: 2}"}),
                ends_with(0, "20 ms to 100 ms, 2 times"));
    EXPECT_THAT(play({"never: {signal: bus.Request.Value, is: 5, allow_silence: true}", "wait: 50ms",
                      "delay: {message: bus.Request, by: 200ms}", "set: {bus.Request.Value: 5}"}),
                ends_with(1, "5 at 0.25"));
}

TEST_F(Mirror, AFrameThatIsTooShortMeetsNothing) {
    for (const char* step :
         {"expect: {signal: bus.Long.Value, is: 0, within: 10ms}", "expect: {message: bus.Long, within: 10ms}",
          "always: {signal: bus.Long.Value, is: 0, for: 10ms}", "never: {signal: bus.Long.Value, is: 1, for: 10ms}"}) {
        EXPECT_THAT(play({"flood: {channel: bus, id: 260, load: 20}", step}),
                    ends_with(1, "a frame of 8 bytes instead of 16"));
    }
    EXPECT_THAT(
        play({"flood: {channel: bus, id: 260, load: 20}", "period: {message: bus.Long, at_most: 5ms, for: 20ms}"}),
        ends_with(1, "no frame"));
}

TEST_F(Mirror, ComparesOnTheSignalsOwnGridAndShowsWideValuesExactly) {
    const auto with = [&](const std::string& condition) {
        return play(
            {"set: {bus.Request.Value: 51}", "expect: {signal: bus.Level.Value, within: 50ms, " + condition + "}"});
    };
    EXPECT_THAT(with("above: 5.1"), ends_with(1, "seen      5.1 at"));
    EXPECT_THAT(with("below: 5.1"), ends_with(1));
    EXPECT_THAT(with("above: 5.09, below: 5.11"), ends_with(0));
    EXPECT_THAT(with("is: 4.8, tolerance: 0.3"), ends_with(0));
    const auto wide = [&](const std::string& bound) {
        return play({"set: {bus.Wide.Count: 18446744073709551613}",
                     "expect: {signal: bus.Wide.Count, within: 5ms, above: " + bound + "}"});
    };
    EXPECT_THAT(wide("18446744073709551612"), ends_with(0));
    EXPECT_THAT(wide("18446744073709551613"), ends_with(1, "seen      18446744073709551613 at"));
}

TEST_F(Mirror, CallsNothingPassedThatWasNotJudged) {
    EXPECT_THAT(play({"wait: 1s"}, {"--junit", folder_ / "a.xml"}),
                ends_with(0, "ran      test", "0 passed, 0 failed, 0 skipped, 1 only ran"));
    EXPECT_THAT(read_text(folder_ / "a.xml"), HasSubstr(R"(tests="1" failures="0" errors="0" skipped="1")"));
    EXPECT_THAT(play({"wait: 1s"}, {"--fail-on-skip"}), ends_with(1, "1 failed"));
    const Arguments steps{"expect: {message: bus.Beat, within: 1s}",
                          "period: {message: bus.Job, is: 50ms, for: 200ms, optional: true}"};
    EXPECT_THAT(play(steps), ends_with(0, "1 skipped"));
    EXPECT_THAT(play(steps, {"--fail-on-skip"}), ends_with(1, "1 failed", "no frame with bus.Job"));
}

TEST_F(Mirror, NamesATaskThatNeverReturns) {
    EXPECT_THAT(play({"set: {bus.Request.Value: 2}", "expect: {signal: bus.Answer.Value, is: 2, within: 1s}"},
                     {"--set", "answer.stall_at=2", "--set", "answer.stall_for=100s"}),
                ends_with(1, "status 1: task 'answer' has not returned", "log: "));
}

TEST_F(Mirror, NeedsNoMoreMemoryForALongerScenario) {
    const auto peak_after = [&](const std::string& length) {
        EXPECT_THAT(play({"flood: {channel: bus, id: 0x700, load: 50}", "period: {message: bus.Request, at_most: 20ms}",
                          "never: {signal: bus.Answer.Value, is: 1}", "wait: " + length},
                         {"--html", folder_ / "a.html", "--keep-logs"}),
                    ends_with(0));
        rusage usage{};
        ::getrusage(RUSAGE_CHILDREN, &usage);
        return usage.ru_maxrss;
    };
    const auto short_peak = peak_after("30s");
    EXPECT_LT(peak_after("300s"), short_peak * 5 / 4);
    EXPECT_EQ(frames_of(log_, 256).size(), 30'000U);
}

}  // namespace
}  // namespace executor::test
