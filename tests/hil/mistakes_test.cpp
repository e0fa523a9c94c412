#include "tests/hil/mirror.hpp"
#include "tools/hil/scenario_keys.hpp"

namespace executor::test {
namespace {

TEST_F(Mirror, ReportsEveryMistakeOfAScenarioInOneRunWithItsPlaceAndAHint) {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"wiat: 1s", "did you mean 'wait'?"},
        {"wait: 5", "unit"},
        {"{wait: 1s, set: {bus.Job.Value: 1}}", "this step has wait and set"},
        {"set: {bus.Reqest.Value: 1}", "did you mean 'Request'?"},
        {"set: {bus.Job.Valeu: 1}", "did you mean 'Value'?"},
        {"set: {Job.Value: 1}", "write CHANNEL.MESSAGE.SIGNAL"},
        {"set: {bus.Job.Value: 70000}", "give a number from 0 to 65535"},
        {"set: {bus.Answer.Value: 1}", "the system itself sends 'bus.Answer'"},
        {"ramp: {signal: bus.Job.Value, to: 1, over: 1s}", "cycles: {bus.Job: 10ms}"},
        {"silence: {node: Testr}", "did you mean 'Tester'?"},
        {"corrupt: {message: bus.Job}", "there is no checksum here"},
        {"freeze: {for: 1s}", "this needs 'message' or 'node'"},
        {"slow: {stage: answer, takes: 1s}", "choose from: work"},
        {"expect: {signal: bus.Answer.Value, is: 1}", "needs 'within'"},
        {"never: {signal: bus.Answer.Value, for: 1s}", "this compares with nothing"},
        {"never: {signal: bus.Answer.Value, above: 5, below: 1, for: 1s}", "no value is both"},
        {"period: {message: bus.Beat, for: 1s}", "a period needs 'is' or 'at_most'"},
        {"protected: {message: bus.Beat, for: 1s}", "has no protection"},
        {"never: {signal: bus.Beat.Value, above: 300, for: 1s}", "the signal goes from 0 to 255"},
        {"never: {counter: channels.bus.state, is: bus_off, for: 1s}", "'is' cannot be 'bus_off'"},
        {"never: {counter: tasks.work.runs, is: O, for: 1s}", "'O' is no number"},
        {"always: {counter: tasks.work.runs, rises_by: 0, for: 1s}", "which always holds"},
        {"set: {bus.Request.Checksum: 1}", "the rig computes"},
        {"play: {file: a.csv, signals: bus.Request.Value}", "no value for 'bus.Request.Value'"},
        {"play: {file: a.log}", "nothing for channel 'bus' on can0"},
        {"play: {file: none.csv}", "cannot read"},
        {"never: {message: bus.Job}", "ends before this has watched anything"}};
    Arguments steps;
    for (const auto& [step, words] : mistakes) steps.push_back(step);
    folder_.write("a.csv", "time,bus.Job.Value\n0,1\n");
    folder_.write("a.log", "(1.000000) vcan0 101#0100\n");
    const Finished finished = play(steps, {"--junit", folder_ / "a.xml"});
    EXPECT_THAT(read_text(folder_ / "a.xml"), HasSubstr(R"(errors="1")"));
    EXPECT_THAT(finished, ends_with(1));
    for (std::size_t i = 0; i < mistakes.size(); ++i) {
        const std::size_t at = finished.output.find(fmt::format("test.yaml:{}:", i + 4));
        ASSERT_NE(at, std::string::npos) << mistakes[i].first;
        EXPECT_THAT(finished.output.substr(at, finished.output.find(fmt::format("test.yaml:{}:", i + 5)) - at),
                    testing::AllOf(HasSubstr(mistakes[i].second), HasSubstr("hint: ")));
    }
}

TEST_F(Mirror, NamesTheCellOfATableThatIsWrong) {
    for (const auto& [text, place] : {std::pair{"when,bus.Job.Value\n", "a.csv:1: error: this is not the heading"},
                                      {"time,bus.Job.Valu\n0,1\n", "a.csv:1:6: error"},
                                      {"time,bus.Job.Value\n0,1\n1,x\n", "a.csv:3:3: error"},
                                      {"time,bus.Job.Value\n1,1\n0,1\n", "a.csv:3:1: error"},
                                      {"bus.Job.Value,time\n1,0\n#DIV/0!,1\n", "a.csv:3:1: error"},
                                      {"time,bus.Job.Value\n1,1,5\n", "this row has 3 cells"},
                                      {"time,bus.Job.Value\n", "has no value"}}) {
        folder_.write("a.csv", text);
        EXPECT_THAT(play({"play: {file: a.csv}"}), ends_with(1, place));
    }
}

TEST_F(Mirror, SaysWhatKeepsAScenarioFromRunning) {
    EXPECT_THAT(play({"expect: {counter: tasks.answr.runs, is: 0}"}),
                ends_with(1, "test.yaml:4:", "did you mean 'answer'?"));
    EXPECT_THAT(play({"wait: 1s"}, {"--set", "answer.ad=1"}), ends_with(1, "status 2", "did you mean 'add'?"));
    EXPECT_THAT(play({"wait: 1s"}, {"--socketcan", "--interface", "bus=absent0"}),
                ends_with(1, "no CAN interface 'absent0'"));
    EXPECT_THAT(play({"wait: 1s"}, {"--time-scale", "2"}), ends_with(2, "--socketcan"));
    program_ = build_folder() / "examples/gateway";
    EXPECT_THAT(play({"wait: 1s"}), ends_with(1, "this is not the program of 'mirror'"));
}

TEST(ScenarioKeys, AreAllInTheManual) {
    const std::string manual =
        read_text(source_folder() / "docs/hil.md") + read_text(source_folder() / "docs/test-suites.md");
    std::vector<const model::Section*> sections{&hil::scenario_keys().scenario};
    while (!sections.empty()) {
        const model::Section& section = *sections.back();
        sections.pop_back();
        for (const model::Key& key : section) {
            EXPECT_THAT(manual, testing::AnyOf(HasSubstr("`" + key.name + "`"), HasSubstr(key.name + ":")));
            if (key.section != nullptr) sections.push_back(key.section);
        }
    }
}

}  // namespace
}  // namespace executor::test
