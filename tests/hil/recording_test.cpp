#include "tests/hil/mirror.hpp"

namespace executor::test {
namespace {

class Recorded : public Mirror {
protected:
    [[nodiscard]] static Finished judge(const std::string& file, const std::string& log, const Arguments& flags = {}) {
        return run(joined({build_folder() / "bin/executor-hil", "run", file, "--log", log, "-v"}, flags));
    }

    /// For another ECU, of which there is only the DBC file.
    [[nodiscard]] std::string of_node(const std::string& node, const std::string& step,
                                      const std::string& keys = "") const {
        return folder_.write(
            "node.yaml",
            fmt::format("format: 1\nnode: {}\nchannels:\n  bus: {{interface: can0, dbc: {}{}}}\nsteps: [{{{}}}]\n",
                        node, (source_folder() / "tests/hil/mirror/bus.dbc").string(), keys, step));
    }

    /// Beat every 50 ms for a second, with the value 9 at 0.5 s.
    std::string beats_ = [&] {
        std::string text;
        for (int i = 0; i <= 20; ++i) text += fmt::format("({:.2f}) can0 202#0{}\n", 1000 + i * 0.05, i == 10 ? 9 : 0);
        return folder_.write("beats.log", text);
    }();
};

TEST_F(Recorded, AScenarioGivesTheSameVerdictsOnItsOwnLog) {
    const Arguments steps{"protected: {message: bus.Answer}",
                          "wait: 95ms",
                          "set: {bus.Request.Value: 5}",
                          "expect: {signal: bus.Answer.Value, is: 5, within: 10ms}",
                          "silence: {node: Tester}",
                          "expect: {signal: bus.Answer.Value, is: <none>, within: 60ms}",
                          "never: {signal: bus.Beat.Value, above: 0, for: 120ms}"};
    const std::string log = drive(steps);
    EXPECT_THAT(judge(scenario(steps), log),
                ends_with(0, "seen      5 at 0.100 s", "the recording stands for the stimuli", "1 passed"));
    ASSERT_THAT(play(steps, {"--set", "answer.add=1"}), ends_with(1));
    EXPECT_THAT(judge(scenario(steps), log), ends_with(1, "test.yaml:7: failed", "seen      6 at 0.100 s"));
}

TEST_F(Recorded, AWatchLastsToTheEndAndNothingPassesBeyondIt) {
    EXPECT_THAT(judge(scenario({"always: {signal: bus.Beat.Value, below: 10}"}), beats_),
                ends_with(0, "in 21 frames", "1 passed"));
    EXPECT_THAT(judge(scenario({"always: {signal: bus.Beat.Value, is: 0}"}), beats_), ends_with(1, "9 at 0.500 s"));
    const Arguments begun{"expect: {signal: bus.Beat.Value, is: 9, within: 1h}"};
    for (const Arguments& rest : std::vector<Arguments>{{"never: {signal: bus.Beat.Value, is: 9, for: 501ms}"},
                                                        {"expect: {message: bus.Job, within: 1s}"},
                                                        {"wait: 2s", "never: {message: bus.Job}"}}) {
        EXPECT_THAT(judge(scenario(joined(begun, rest)), beats_),
                    ends_with(0, "the recording ends at 1.000 s", "0 passed, 0 failed, 1 skipped"));
    }
    EXPECT_THAT(judge(scenario({"expect: {counter: page_faults, is: 0}"}), beats_),
                ends_with(1, "does not show its counters"));
}

TEST_F(Recorded, NothingPassesOnWhatItLacks) {
    const std::string stops = folder_.write("stops.log", "(1000.0) can0 102#0202\n" + read_text(beats_));
    const std::string watch = "always: {signal: bus.Paged.Right, is: 2";
    EXPECT_THAT(judge(of_node("Mirror", watch + "}"), stops), ends_with(1, "1 skipped", "no frame of bus.Paged from"));
    EXPECT_THAT(judge(of_node("Mirror", watch + ", allow_silence: true}"), stops), ends_with(0, "1 passed"));
    EXPECT_THAT(judge(of_node("Mirror", "never: {signal: bus.Job.Value, is: 1}"), beats_), ends_with(1, "1 skipped"));
    EXPECT_THAT(judge(of_node("Mirror", "never: {message: b.0x1}", "}\n  b: {interface: can1"), beats_),
                ends_with(1, "no frame of its channel", "1 skipped"));
    const std::string lossy =
        "# executor flight recording, format 1\n# start 1000.0\n# end 1001.0\n# missing 3\n# frames\n";
    EXPECT_THAT(
        judge(of_node("Mirror", "never: {message: bus.Job}"), folder_.write("a.log", lossy + read_text(beats_))),
        ends_with(0, "up to 3 inputs are missing"));
}

TEST_F(Recorded, AStaleValueIsNoAnswerAndAShortFrameHidesNoTrigger) {
    const std::string late =
        folder_.write("late.log", read_text(beats_) + "(1002.0) can0 201#0000\n(1004.0) can0 201#00\n");
    EXPECT_THAT(
        judge(of_node("Mirror", "expect: {signal: bus.Result.Value, is: {signal: bus.Beat.Value}, within: 3s}"), late),
        ends_with(1, "no frame with bus.Beat.Value to compare with"));
    EXPECT_THAT(
        judge(of_node("Mirror", "whenever: {signal: bus.Result.Value, is: 1, then: {message: bus.Beat}, within: 1s}"),
              late),
        ends_with(1, "a frame of 1 bytes instead of 2 at 4.000 s"));
}

TEST_F(Recorded, SaysWhatIsWrongWithALog) {
    const std::string file = scenario({"period: {message: bus.Beat, is: 50ms}"});
    EXPECT_THAT(judge(file, beats_, {"--interface", "bus=can7"}), ends_with(1, "has no frame on can7", "it has can0"));
    EXPECT_THAT(judge(file, folder_.write("empty.log", "")), ends_with(1, "no frame"));
    EXPECT_THAT(judge(file, folder_.write("cut.log", read_text(beats_) + "(1001.05) can0 20")),
                ends_with(1, "cut.log:22"));
    EXPECT_THAT(judge(file, folder_.write("two.log", read_text(beats_) + read_text(beats_) + "(1.0) can0 202#00\n")),
                ends_with(1, "the time jumps"));
    EXPECT_THAT(judge(file, beats_, {"--socketcan"}), ends_with(2));
    EXPECT_THAT(judge(file, beats_, {"--html", beats_}), ends_with(1, "would overwrite"));
}

TEST_F(Recorded, ANodeOfADbcFileStandsForASystem) {
    EXPECT_THAT(judge(of_node("Mirror", "period: {message: bus.Beat, is: 50ms}"), beats_),
                ends_with(0, "20 times", "1 passed"));
    const std::string stops = folder_.write("stops.log", read_text(beats_) + "(1002.0) can0 100#00000000\n");
    EXPECT_THAT(judge(of_node("Mirror", "never: {signal: bus.Beat.Value, is: 7}"), stops),
                ends_with(1, "one is due every 50 ms"));
    EXPECT_THAT(judge(of_node("Mirror", "set: {bus.Beat.Value: 1}"), beats_), ends_with(1, "itself sends 'bus.Beat'"));
    EXPECT_THAT(judge(of_node("Miror", "wait: 1s"), beats_), ends_with(1, "is from 'Miror'", "'Mirror'"));
    const Arguments hil{build_folder() / "bin/executor-hil", "run"};
    EXPECT_THAT(run(joined(hil, {of_node("Mirror", "wait: 1s")})), ends_with(1, "has no program", "--ecu"));
    EXPECT_THAT(run(joined(hil, {of_node("Mirror", "wait: 1s", ", bitrate: 10k"), "--ecu"})),
                ends_with(1, "would need 1", "% of 'bus'"));
}

}  // namespace
}  // namespace executor::test
