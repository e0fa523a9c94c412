#include "tests/hil/mirror.hpp"
#include "tools/chart/chart.hpp"

namespace executor::test {
namespace {

int value_of(const can::Frame& frame) { return frame.data[0] | frame.data[1] << 8U; }

TEST_F(Mirror, EachKindOfExpectationPassesAndFailsOnceTheSystemIsBroken) {
    const std::vector<std::array<std::string, 3>> kinds{
        {"expect: {signal: bus.Answer.Value, is: 5, within: 50ms}", "answer.add=1", "seen      6 at 0.060 s"},
        {"expect: {message: bus.Answer, within: 15ms}", "answer.one_in=9",
         "seen      no frame with bus.Answer from 0.015 s to 0.030 s"},
        {"never: {signal: bus.Answer.Value, above: 5, for: 50ms}", "answer.add=1", "seen      6 at 0.020 s"},
        {"always: {signal: bus.Answer.Value, is: 4, tolerance: 1}", "answer.add=1", "is always 4 +/- 1, until the end"},
        {"always: {signal: bus.Answer.Value, is: 5, for: 50ms}", "answer.one_in=99", "no frame with bus.Answer.Value"},
        {"period: {message: bus.Answer, is: 10ms, jitter: 1ms, for: 100ms}", "answer.one_in=2",
         "no frame of bus.Answer from 0.015 s to 0.030 s"},
        {"latency: {from: bus.Request, to: bus.Answer, at_most: 1ms, for: 100ms}", "answer.one_in=2",
         "10.1 ms, from 0.020 s"},
        {"expect: {counter: tasks.answer.failures, is: 0}", "answer.throw_at=5", "seen      1 at 0.015 s"},
        {"never: {counter: channels.bus.outputs.Answer.substitutes, above: 1}", "answer.throw_at=5", "seen      2 at"}};
    for (const auto& [step, flaw, seen] : kinds) {
        const Arguments steps{"set: {bus.Request.Value: 5}", "wait: 15ms", step, "wait: 100ms"};
        EXPECT_THAT(play(steps), ends_with(0, "1 passed, 0 failed, 0 skipped")) << step;
        EXPECT_THAT(play(steps, {"--set", flaw}),
                    ends_with(1, "test.yaml:6: failed", "expected  ", seen, "log: " + log_))
            << step;
    }
}

TEST_F(Mirror, DerivedScenariosPassAndFindEachDifferenceFromTheSystemFile) {
    EXPECT_THAT(hil(system_),
                ends_with(0, "timeout of bus.Request", "protection of bus.Request", "protection of bus.Answer",
                          "period of bus.Beat", "5 passed, 0 failed, 0 skipped"));
    folder_.write("bus.dbc", read_text(source_folder() / "tests/hil/mirror/bus.dbc"));
    for (const auto& [ours, theirs, failure] :
         {std::tuple{"timeout: 50ms", "timeout: 30ms", "FAILED   timeout of bus.Request"},
          {"timeout: 50ms", "timeout: 100ms", "FAILED   timeout of bus.Request"},
          {"data_id: 7", "data_id: 8", "a wrong checksum at 0.000 s"},
          {"period: 50ms", "period: 60ms", "FAILED   period of bus.Beat"}}) {
        const std::string other = folder_.write("other.yaml", replaced(read_text(system_), ours, theirs));
        EXPECT_THAT(hil(other), ends_with(1, "0 passed", "is out of date", "--allow-other-build"));
        EXPECT_THAT(hil(other, {"--allow-other-build"}), ends_with(1, failure, "1 failed", "is out of date"));
    }
}

TEST_F(Mirror, DeriveWritesScenariosThatRunAndKeepsEditedOnes) {
    const Arguments derive{build_folder() / "bin/executor-hil", "derive", system_, "-o", folder_ / "a b"};
    EXPECT_THAT(run(derive), ends_with(0, "wrote"));
    EXPECT_THAT(hil(folder_ / "a b/timeout_bus_Request.yaml"), ends_with(0, "1 passed"));
    const std::string edited = folder_.write("a b/period_bus_Beat.yaml", "mine");
    EXPECT_THAT(run(derive), ends_with(0, "kept"));
    EXPECT_EQ(read_text(edited), "mine");
}

TEST_F(Mirror, GivesTheSameBytesOnEveryRun) {
    const Arguments steps{"ramp: {signal: bus.Request.Value, to: 100, over: 1s}",
                          "set: {bus.Job.Value: 1}",
                          "expect: {signal: bus.Result.Value, is: 2, within: 1s}",
                          "slow: {stage: work, takes: 90ms}",
                          "set: {bus.Job.Value: 2}",
                          "wait: 50ms",
                          "fail: {stage: work}",
                          "wait: 1s"};
    const std::string first = read_text(drive(steps));
    for (int i = 0; i < 5; ++i) ASSERT_EQ(read_text(drive(steps)), first);
}

TEST_F(Mirror, TheNextStepBeginsWithTheAnswer) {
    const std::string log =
        drive({"wait: 3ms", "set: {bus.Job.Value: 1}", "expect: {signal: bus.Result.Value, is: 2, within: 1s}",
               "set: {bus.Job.Value: 7}", "expect: {signal: bus.Result.Value, is: 8, within: 1s}"});
    const auto jobs = frames_of(log, 257);
    ASSERT_EQ(jobs.size(), 2U);
    EXPECT_EQ(jobs[1].time - frames_of(log, 513)[1].time, 150us);  // the job's time on the wire
}

TEST_F(Mirror, RampsFromWhereTheSignalIsWithValidCountersAndTheProgramsOwnChecksum) {
    const std::string log =
        drive({"set: {bus.Request.Value: 100}", "wait: 10ms", "ramp: {signal: bus.Request.Value, to: 0, over: 40ms}",
               "protected: {message: bus.Request, for: 60ms}", "expect: {counter: channels.bus.dropped, is: 0}"});
    std::vector<int> values;
    for (const can::Frame& frame : frames_of(log, 256)) {
        EXPECT_EQ(frame.data[2], values.size());
        EXPECT_EQ(frame.data[3], (3 * frame.data[0] + 7 * frame.data[2] + 1) % 256);
        values.push_back(value_of(frame));
    }
    EXPECT_THAT(values, testing::ElementsAre(100, 100, 75, 50, 25, 0, 0));
}

TEST_F(Mirror, PlaysATableAsSpreadsheetsSaveIt) {
    folder_.write(
        "a.csv",
        "\xEF\xBB\xBFtime;\"bus.Request.Value\";bus.Paged.Left;bus.Job.Value\r\n0;10;-1,5;\r\n0,02;30;;4\r\n;;;\r\n");
    const std::string log = drive({"play: {file: a.csv, interpolate: true}", "wait: 40ms"});
    std::vector<int> values;
    for (const can::Frame& frame : frames_of(log, 256)) values.push_back(value_of(frame));
    EXPECT_THAT(values, testing::ElementsAre(10, 20, 30, 30));
    EXPECT_EQ(value_of(frames_of(log, 258).at(0)), 0xFD01);
    EXPECT_EQ(frames_of(log, 257).size(), 1U);
}

TEST_F(Mirror, PlaysTheSignalsOfALogWithFreshCounters) {
    folder_.write("a.log", "(50.000000) can0 100#07000900\n(50.025000) can0 100#08000900\n(50.026000) can0 101#0300\n");
    EXPECT_THAT(play({"play: {file: a.log, signals: bus.Request.Value}", "never: {message: bus.Job}", "wait: 5ms",
                      "always: {signal: bus.Answer.Value, is: 7, for: 20ms}",
                      "always: {signal: bus.Answer.Value, is: 8, for: 50ms}"}),
                ends_with(0));
}

TEST_F(Mirror, SendsEachPageThatHasAValue) {
    EXPECT_THAT(
        play({"set: {bus.Paged.Left: -2, bus.Paged.Right: 9}", "expect: {signal: bus.Paged.Left, is: -2, within: 41ms}",
              "expect: {signal: bus.Paged.Right, is: 9, within: 21ms}", "set: {bus.Paged.Page: 1}", "wait: 5ms",
              "never: {signal: bus.Paged.Right, is: 9, for: 100ms}"}),
        ends_with(0));
}

TEST_F(Mirror, FaultsOfFramesShowInTheSystemsCountersAndEnd) {
    const std::string verdicts = "counter: channels.bus.inputs.Request.messages.Request.";
    EXPECT_THAT(play({"wait: 25ms", "corrupt: {message: bus, for: 20ms}", "wait: 50ms",
                      "expect: {" + verdicts + "corrupt, is: 2}", "freeze: {node: Tester, for: 30ms}", "wait: 50ms",
                      "expect: {" + verdicts + "repeated, is: 3}", "delay: {message: bus.Request, by: 15ms, for: 10ms}",
                      "wait: 50ms", "expect: {" + verdicts + "late, is: 1}", "silence: {node: Tester, for: 100ms}",
                      "period: {message: bus.Paged, is: 20ms, jitter: 1ms}",
                      "expect: {signal: bus.Answer.Value, is: <none>, within: 55ms}",
                      "expect: {signal: bus.Answer.Value, is: 0, within: 150ms}"}),
                ends_with(0));
}

TEST_F(Mirror, AShortFaultDoesNotEndALongerOne) {
    EXPECT_THAT(play({"silence: {node: Tester}", "silence: {message: bus.Request, for: 10ms}",
                      "never: {message: bus.Request, for: 100ms}", "bus_off: {channel: bus}",
                      "bus_off: {channel: bus, for: 10ms}", "wait: 1ms", "never: {message: bus.Beat, for: 1s}"}),
                ends_with(0, "1 passed"));
}

TEST_F(Mirror, NeverDoesNotPassWithoutHavingSeenAnything) {
    EXPECT_THAT(play({"never: {message: bus.Answer}", "expect: {counter: tasks.answer.runs, is: 0, within: 1s}"}),
                ends_with(1, "as it began"));
    EXPECT_THAT(play({"silence: {node: Tester}", "never: {signal: bus.Request.Value, is: 1, for: 1s}"}),
                ends_with(1, "0 passed, 0 failed, 1 skipped", "no expectation could be judged"));
}

TEST_F(Mirror, AFloodTakesItsShareOfTheBusAndWinsArbitration) {
    const std::string log =
        drive({"flood: {channel: bus, load: 100, for: 100ms}", "never: {message: bus.Request, for: 100ms}",
               "flood: {channel: bus, load: 50, id: 0x700, for: 54ms}", "wait: 100ms"});
    EXPECT_EQ(frames_of(log, 0).size(), 371U);  // of 270 us each
    EXPECT_EQ(frames_of(log, 0x700).size(), 100U);
}

TEST_F(Mirror, ABusOffSilencesTheSystemUntilItEnds) {
    EXPECT_THAT(play({"wait: 25ms", "bus_off: {channel: bus, for: 300ms}", "never: {message: bus.Beat, for: 250ms}",
                      "expect: {counter: channels.bus.state, is: \"off\"}",
                      "expect: {message: bus.Beat, within: 200ms}", "expect: {counter: channels.bus.bus_offs, is: 1}"}),
                ends_with(0));
}

TEST_F(Mirror, TheFallbackAnswersOnTimeForASlowOrFailedStageAndTheKeptLogReplaysThat) {
    const std::string log =
        drive({"latency: {from: bus.Job, to: bus.Result, at_most: 101ms}", "slow: {stage: work, takes: 70ms}",
               "set: {bus.Job.Value: 1}", "expect: {signal: bus.Result.Value, is: 2, within: 71ms}",
               "slow: {stage: work, takes: 150ms, for: 200ms}", "set: {bus.Job.Value: 2}",
               "expect: {signal: bus.Result.Value, is: 1002, within: 101ms}", "wait: 200ms", "set: {bus.Job.Value: 3}",
               "expect: {signal: bus.Result.Value, is: 4, within: 21ms}", "fail: {stage: work}",
               "set: {bus.Job.Value: 4}", "expect: {signal: bus.Result.Value, is: 1004, within: 21ms}",
               "expect: {counter: tasks.work.deadline_misses, is: 0}"});
    EXPECT_THAT(run(replay(log)), ends_with(1, "stage 'work' lost its device"));
    EXPECT_EQ(stats()["tasks"]["work"]["fallbacks"], 2);
}

TEST_F(Mirror, ACrashOfTheProgramFailsTheScenarioAndKeepsTheLog) {
    EXPECT_THAT(
        play({"wait: 200ms", "set: {bus.Request.Value: 3}", "never: {signal: bus.Answer.Value, is: 1, for: 50ms}"},
             {"--set", "answer.crash_at=3"}),
        ends_with(1, "FAILED", "task 'answer' crashed with signal SIGABRT", "log: "));
    EXPECT_EQ(run(replay(log_, {"--set", "answer.crash_at=3"})).status, -SIGABRT);
}

TEST_F(Mirror, ReportsMarkTheFailureAndKeepNamesAsText) {
    const std::string file = scenario({"{name: \"<script>&\", expect: {signal: bus.Answer.Value, is: 9, within: 30ms}}",
                                       "period: {message: bus.Beat, is: 50ms, for: 200ms}",
                                       "period: {message: bus.Job, is: 50ms, for: 200ms, optional: true}"},
                                      "name: \"a \\\"test\\\" \\x01\"\n");
    EXPECT_THAT(hil(file, {"--junit", folder_ / "a.xml", "--html", folder_ / "a.html"}), ends_with(1));
    const std::string xml = read_text(folder_ / "a.xml");
    EXPECT_THAT(xml, HasSubstr(R"(name="a &#34;test&#34;  " tests="3" failures="1" errors="0" skipped="1")"));
    EXPECT_THAT(xml, HasSubstr(R"(<failure message="expected bus.Answer.Value is 9 within 30 ms; seen 0 at 0.020 s)"));
    const std::string html = read_text(folder_ / "a.html");
    EXPECT_THAT(html, testing::AllOf(HasSubstr("period of bus.Beat"), HasSubstr("&#60;script&#62;&#38;")));
    EXPECT_THAT(xml + html, Not(HasSubstr("<script>&")));
    if (const auto head = chart::head_html(); !head) GTEST_SKIP() << head.error().report();
    EXPECT_THAT(html, HasSubstr(R"("text":"line 4 failed")"));
}

TEST_F(Mirror, TheRestbusFeedsTheRoutesOfAGateway) {
    const std::string dbc = source_folder() / "config/collision_warning/vehicle.dbc";
    std::string text = read_text(source_folder() / "config/gateway/system.yaml");
    for (const char* bus : {"can0", "can2"}) text = replaced(text, bus, fmt::format("{}, dbc: {}", bus, dbc));
    system_ = folder_.write("gateway.yaml", text);
    program_ = build_folder() / "examples/gateway";
    EXPECT_THAT(play({"period: {message: private.Speed, is: 24ms, jitter: 1ms}", "wait: 100ms",
                      "set: {vehicle.Speed.Speed: 50}", "expect: {signal: private.Speed.Speed, is: 50, within: 25ms}"},
                     {"--allow-other-build"}),
                ends_with(0));
}

}  // namespace
}  // namespace executor::test
