#include <thread>

#include "src/core/modes.hpp"
#include "tests/ecu/ecu.hpp"

namespace executor::test {
namespace {

using testing::ElementsAre;

TEST_F(Ecu, AMessageKeepsItsGridThroughAModeThatItIsNotInAndStartsAgainFromItsInitialValue) {
    EXPECT_THAT(answers(0x200, {"12 100#0107", "25 100#0401", "33 100#0109", "54 100#0400", "75 001#"}),
                ElementsAre("0 01", "10 01", "20 07", "60 01", "70 01", "75 FF"));
    EXPECT_EQ(stats()["channels"]["bus"]["outputs"]["State"]["out_of_mode"], 1);
    EXPECT_EQ(stats()["channels"]["bus"]["outputs"]["State"]["missed_periods"], 0);
    EXPECT_EQ(stats()["tasks"]["look_up"]["dropped"], 0);
    EXPECT_EQ(stats()["mode_switches"], 2);
}

TEST_F(Ecu, ARunsOutputsLeaveInTheModeThatItSets) {
    EXPECT_THAT(answers(0x200, {"5 100#0401", "15 100#0708", "25 001#"}), ElementsAre("0 01", "20 08", "25 FF"));
}

TEST_F(Ecu, ASilentMessageHasNoSubstituteAtAStopOrACrash) {
    EXPECT_THAT(answers(0x200, {"5 100#0200", "25 100#0103", "35 100#0200", "60 001#"}), ElementsAre("0 01", "30 03"));
    EXPECT_THAT(answers(0x200, {"5 100#0401", "30 001#"}), ElementsAre("0 01"));
    const auto crash_after = [&](const std::string& first) {
        EXPECT_THAT(run(replay(log_of({first, "8 100#0800"}), {"--backend", "host", "--record-sent", sent_})),
                    ends_with(-SIGABRT));
        return sent(0x200);
    };
    EXPECT_THAT(crash_after("5 100#0401"), ElementsAre("0 01"));
    EXPECT_THAT(crash_after("5 100#0103"), ElementsAre("0 01", "8 FF"));
}

TEST_F(Ecu, AFrameSwitchesTheModeAndARouteFollows) {
    EXPECT_THAT(answers(0x103, {"1 103#01", "2 101#02", "3 103#02", "4 101#02", "5 101#00", "6 103#03"}),
                ElementsAre("1 01", "6 03"));
    EXPECT_EQ(stats()["mode"], "active");
}

TEST_F(Ecu, ATimeoutCountsFromTheSwitchToAModeThatWatchesIt) {
    EXPECT_THAT(play({"switch: quiet", "silence: {message: bus.cells}",
                      "always: {counter: channels.bus.inputs.cells.timeouts, is: 0, for: 3s}", "switch: active",
                      "always: {counter: channels.bus.inputs.cells.timeouts, is: 0, for: 95ms}",
                      "expect: {counter: channels.bus.inputs.cells.timeouts, is: 1, within: 10ms}"}),
                ends_with(0, "1 passed"));
}

TEST_F(Ecu, ATaskThatLeavesItsModeLeavesNoGoodValueBehind) {
    EXPECT_THAT(play({command(number, 1), "expect: {field: filtered.value, is: 10, within: 20ms}", "switch: quiet",
                      "expect: {field: tuned.sum, is: invalid, within: 2ms}",
                      "expect: {field: filtered.value, is: invalid, within: 5ms}",
                      "never: {counter: tasks.look_up.runs, rises_by: 1, for: 1s}", "switch: active",
                      command(number, 1), "expect: {field: filtered.value, is: 20, within: 20ms}"}),
                ends_with(0, "1 passed"));
}

TEST_F(Ecu, TheRigSeesAModeThatLastsAMillisecond) {
    EXPECT_THAT(
        play({"never: {mode: quiet}", "wait: 10ms", command(mode, 1), "wait: 1ms", command(mode, 0), "wait: 1s"}),
        ends_with(1, "quiet at 0.010"));
    EXPECT_THAT(play({"hold: quiet", command(mode, 0), "always: {mode: quiet, for: 100ms}",
                      "expect: {counter: modes_overruled, is: 1}"}),
                ends_with(0));
    EXPECT_THAT(play({"expect: {mode: awake, within: 1s}"}), ends_with(1, "'mode' cannot be 'awake'"));
}

TEST_F(Ecu, AWatchMissesNoFrameInAModeThatHasNone) {
    const Arguments steps{"never: {signal: bus.State.Value, is: 9}", "wait: 100ms"};
    EXPECT_THAT(play(joined(steps, {"switch: quiet", "wait: 1s"})), ends_with(0, "1 passed"));
    EXPECT_THAT(play(joined(steps, {command(silence), "wait: 1s"})), ends_with(1, "no frame of bus.State"));
}

TEST_F(Ecu, TheDerivedScenariosCoverEachMode) {
    EXPECT_THAT(hil(system_), ends_with(0, "mode active", "mode quiet", "mode asleep", "timeout of bus.cells"));
}

TEST_F(Ecu, AFlightRecordingBeginsInTheModeAndWithTheParametersOfItsStart) {
    Arguments frames{"10 100#0401"};
    for (int second = 1; second < 9; ++second) frames.push_back(fmt::format("{}000 103#01", second));
    const std::string log = log_of(joined(frames, {"9000 100#0702", "9015 100#0800"}));
    folder_.write("in.log", "# (100.5) tune obey.scale 2\n" + read_text(log));
    const Arguments flags{"--backend", "host", "--record-sent", sent_};
    ASSERT_THAT(run(replay(log, joined(flags, {"--flight-recorder", folder_ / "flights"}))), ends_with(-SIGABRT));
    const std::string flight = std::filesystem::directory_iterator { folder_ / "flights" } -> path();
    EXPECT_THAT(read_text(flight), testing::AllOf(HasSubstr(") mode quiet"), HasSubstr(") switched active")));

    EXPECT_THAT(run(replay(flight, flags)), ends_with(-SIGABRT));
    EXPECT_THAT(sent(0x103), testing::IsEmpty());
    EXPECT_THAT(sent(0x200), testing::Contains("9010 04"));
}

TEST(Modes, OfTwoRequestsThatCrossTheLaterModeWins) {
    for (const auto& [first, second] : {std::pair{1U, 2U}, {2U, 1U}}) {
        Modes modes;
        const Modes::State seen = modes.state();
        modes.request(first, seen, {});
        modes.request(second, seen, {});
        EXPECT_EQ(modes.state().mode, 2);
        modes.request(0, modes.state(), {});
        EXPECT_EQ(modes.state().mode, 0);
    }
}

TEST(Modes, EverySwitchOfManyThreadsIsReadOrCounted) {
    Modes modes;
    std::uint32_t read = 0;
    std::uint32_t known = 0;
    const auto catch_up = [&] {
        const std::uint32_t lost = modes.read_switches(read, [&](const Modes::Switch& /*each*/) { ++known; });
        known += lost;
    };
    std::vector<std::jthread> threads;
    for (unsigned mode = 0; mode < 3; ++mode) {
        threads.emplace_back([&modes, mode] {
            for (int i = 0; i < 20'000; ++i) modes.order(mode, false, {});
        });
    }
    for (int i = 0; i < 1000; ++i) catch_up();
    threads.clear();
    // A thread that was preempted for a whole turn of the ring leaves an old entry.
    for (int i = 0; i < 256; ++i) modes.order(0, false, {});
    catch_up();
    EXPECT_EQ(known, 60'256U);
}

TEST_F(EcuLive, AProgramOfItsOwnStartsAndStopsTheSystem) {
    const Arguments flags{"--replay", log_of({"60000 001#"}), "--speed", "1", "--best-effort", "--backend",
                          "host",     "--record-sent",        sent_};
    EXPECT_THAT(run(joined({program_, "twice"}, flags)), ends_with(0, "round 0 ended with 0", "round 1 ended with 0"));
    EXPECT_THAT(sent(0x200).back(), testing::EndsWith(" FF"));
    EXPECT_THAT(run({program_, "twice", "--set", "obey.scale=9"}), ends_with(12, "out of range"));
}

}  // namespace
}  // namespace executor::test
