#include <cmath>

#include "gen/system.hpp"
#include "tests/ecu/ecu.hpp"

namespace executor::test {
namespace {

using testing::AllOf;

TEST(LookupTable, InterpolatesAndHoldsItsEnds) {
    const Curve<3> curve{{0, 50, 120}, {0.8, 0.5, 0.3}};
    EXPECT_DOUBLE_EQ(curve(25), 0.65);
    EXPECT_DOUBLE_EQ(curve(50), 0.5);
    EXPECT_DOUBLE_EQ(curve(-HUGE_VAL), 0.8);
    EXPECT_DOUBLE_EQ(curve(500), 0.3);
    EXPECT_TRUE(std::isnan(curve(std::nan(""))));
    const auto map = gen::look_up::Parameters{}.map;
    EXPECT_DOUBLE_EQ(map(5, 1.5), 9);
    EXPECT_DOUBLE_EQ(map(99, -1), 10);
    EXPECT_TRUE(std::isnan(map(0, std::nan(""))));
}

TEST_F(Ecu, AScenarioTunesAndItsLogRepeatsThat) {
    const std::string log = drive({"expect: {field: tuned.sum, is: 25, within: 2ms}",
                                   "tune: {look_up.map: {columns: [0, 1.5, 2]}, obey.scale: 2}",
                                   "expect: {field: tuned.sum, is: 22, within: 2ms}", command(state, 4), "wait: 20ms"});
    EXPECT_THAT(run(replay(log, {"--backend", "host", "--record-sent", sent_})), ends_with(0, "obey.scale is now 2"));
    EXPECT_EQ(frames_of(sent_, 0x200).at(1).data[0], 8);
}

TEST_F(Ecu, AValueThatDoesNotFitIsRefusedWithItsCause) {
    for (const auto& [change, cause] : {std::pair{"obey.scale: 2.6", "from 0 to 2.5"},
                                        {"obey.label: x", "is not live"},
                                        {"look_up.pause: 2s", "from 1ms to 1s"},
                                        {"look_up.taps: [1, 2]", "as many numbers"},
                                        {"look_up.map: {rows: [1, 1]}", "above the one before"},
                                        {"look_up.map: [0, 0, 0, 0, 0, 101]", "up to 100"}}) {
        EXPECT_THAT(play({fmt::format("tune: {{{}}}", change)}), ends_with(1, cause));
    }
    EXPECT_THAT(run(replay(log_of({}), {"--set", "obey.scale=3"})), ends_with(2, "from 0 to 2.5"));
    EXPECT_THAT(run(replay(log_of({}), {"--set", "filter.weights=a"})), ends_with(2, "part of the program"));
}

TEST_F(Ecu, ACalibrationFileOfFormat1LoadsOrSaysWhereItIsWrong) {
    const auto with = [&](const std::string& text) { return Arguments{"--parameters", folder_.write("a.cal", text)}; };
    EXPECT_EQ(
        answers(0x200, {"1 100#0104", "15 001#"}, with("# executor parameters, format 1\r\n\r\n obey.scale = 2\r\n"))
            .at(1),
        "10 08");
    EXPECT_THAT(run(replay(log_of({}), with("obey.scale=1\nobey.scal=2"))),
                ends_with(2, "a.cal:2:", "did you mean 'scale'"));
    EXPECT_THAT(run(replay(log_of({}), with("# executor parameters, format 2\n"))), ends_with(2, "a later release"));
    EXPECT_THAT(run(replay(log_of({}), with(""))), ends_with(2, "sets no parameter"));
}

TEST_F(EcuLive, CtlChangesAllOrNoneAndSavesASetThatLoads) {
    start();
    EXPECT_THAT(ctl({"set", "obey.scale=2", "look_up.pause=0.5s", "look_up.map={rows: [-1, 0.1]}"}), ends_with(0));
    EXPECT_THAT(ctl({"set", "obey.scale=1.5", "look_up.pause=5s"}), ends_with(1, "out of range"));
    EXPECT_THAT(ctl({"set", "obey.label=x"}), ends_with(1, "is not live"));
    EXPECT_THAT(ctl({"get", "obey"}).output, AllOf(HasSubstr("live\nobey.scale=2\n"), Not(HasSubstr("look_up"))));
    const std::string saved = ctl({"get"}).output;
    EXPECT_THAT(stop(), ends_with(0));
    EXPECT_EQ(stats()["parameter_changes"], 3);
    EXPECT_THAT(ctl({"get", "--system", "ecu"}), ends_with(1, "with a live parameter is running"));

    start({"--parameters", folder_.write("saved.cal", saved)});
    EXPECT_EQ(ctl({"get"}).output, saved);
    EXPECT_THAT(stop(), ends_with(0));
}

TEST_F(EcuLive, ARecordingRepeatsAChange) {
    const std::string log = folder_ / "all.log";
    start({"--record", log});
    ASSERT_TRUE(eventually([&] { return read_text(log).find("200#0A") != std::string::npos; }));
    ASSERT_THAT(ctl({"set", "obey.scale=2"}), ends_with(0));
    ASSERT_TRUE(eventually([&] {
        return frames_of(log, 0x200).size() > 20 && read_text(log).find("200#14") < read_text(log).rfind("200#14");
    }));
    ASSERT_THAT(stop(), ends_with(0));

    EXPECT_THAT(run(replay(log, {"--backend", "host", "--record-sent", sent_})), ends_with(0));
    EXPECT_THAT(read_text(sent_), AllOf(HasSubstr("200#0A"), HasSubstr("200#14")));
}

TEST_F(EcuLive, NoRealtimeThreadAllocatesThroughSwitchesChangesBurstsAndStores) {
    Arguments frames;
    for (int round = 0; round < 1000; ++round) {
        int time = round * 40;
        for (const char* frame : {"100#010A", "100#0303", "100#0505", "100#0600", "7A1#01", "100#0401", "100#0400"})
            frames.push_back(fmt::format("{} {}", time += 5, frame));
    }
    Arguments command = replay(log_of(frames), {"--speed", "1", "--best-effort", "--backend", "host", "--strict",
                                                "--state", folder_ / "state", "--record", folder_ / "all.mcap"});
    command.insert(command.begin() + 1, "watched");
    ecu_.emplace(command);
    ASSERT_TRUE(ecu_->prints("watching"));
    EXPECT_THAT(ctl({"set", "obey.scale=2", "filter.gain=3"}), ends_with(0));

    EXPECT_THAT(ecu_->wait(), ends_with(0, "\n0 threads have allocated"));
    EXPECT_GT(stats()["mode_switches"], 1);
    EXPECT_GT(stats()["tasks"]["filter"]["runs"], 0);
}

TEST_F(EcuLive, NoRunSeesHalfAChange) {
    start();
    for (int value = 0; value < 100; ++value)
        ASSERT_THAT(ctl({"set", fmt::format("look_up.taps=[{}]", fmt::join(std::vector(16, value), ","))}),
                    ends_with(0));
    EXPECT_THAT(stop(), ends_with(0));  // the task aborts if it does
}

}  // namespace
}  // namespace executor::test
