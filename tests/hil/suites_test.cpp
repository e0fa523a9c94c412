#include "tests/hil/mirror.hpp"
#include "tests/support/browser.hpp"
#include "tools/chart/chart.hpp"

namespace executor::test {
namespace {

constexpr std::string_view shared_steps = R"(format: 1
shared:
  ask:
    - set: {bus.Request.Value: $value}
    - expect: {signal: bus.Answer.Value, is: $value, within: "${limit}ms"}
  ask_twice:
    - {do: ask, with: {value: 1}}
    - do: ask
)";

TEST_F(Mirror, ASweepRunsEachCaseWithSharedStepsAndKeepsTheirOrderSideBySide) {
    const std::string common = folder_.write("common.yaml", std::string{shared_steps});
    const std::string file = scenario(
        {"do: ask_twice"}, "include: common.yaml\nsweep: {value: {from: 2, to: 4, step: 1}, limit: [20, 30]}\n");
    const Finished alone = hil(file, {common, "--set", "answer.crash_at=3", "-j", "1"});
    EXPECT_THAT(alone,
                ends_with(1, "passed   test [value=2, limit=20]: 2 expectations", "FAILED   test [value=3, limit=30]",
                          "test.yaml:4: passed: ask_twice: ask: expect signal: bus.Answer.Value, is: 4, within: 30ms",
                          "mirror.test.case4.log", "6 scenarios: 4 passed, 2 failed"));
    EXPECT_EQ(hil(file, {common, "--set", "answer.crash_at=3", "-j", "6"}).output, alone.output);
    EXPECT_THAT(
        hil(scenario({"do: ask"}, "include: common.yaml\nsweep: [{value: 1, limit: 20}, {value: [7, 8], limit: 9}]\n")),
        ends_with(0, "[value=1, limit=20]", "[value=8, limit=9]", "3 passed"));
    EXPECT_THAT(hil(common), ends_with(1, "only share steps"));
}

TEST_F(Mirror, ADollarThatNamesNoVariableStaysText) {
    EXPECT_THAT(play({"{name: \"costs $5 or ${more}\", wait: 1ms}"}), ends_with(0, "costs $5 or ${more}"));
}

TEST_F(Mirror, RefusesSweepsAndSharedStepsThatCannotBeMeant) {
    const std::vector<std::array<std::string, 3>> mistakes{
        {"wait: 1s", "sweep: {speed: [1, 2]}", "nothing uses 'speed'"},
        {"wait: $a", "sweep: {a: []}", "this has no values"},
        {"wait: $a", "sweep: {}", "names no variable"},
        {"wait: $a", "sweep: {a: {from: 1, to: 0, step: 1}}", "does not lead from"},
        {"wait: $a", "sweep: {a: {from: 0, to: 1e9, step: 1}}", "more than 10000 cases"},
        {"wait: $a$b", "sweep: {a: {from: 0, to: 200, step: 1}, b: {from: 0, to: 200, step: 1}}",
         "more than 10000 cases"},
        {"do: stat", "shared: {start: [{wait: 1s}]}", "'start'"},
        {"do: a", "shared: {a: [{do: b}], b: [{do: a}]}", "in a circle"},
        {"{do: a, with: {tme: 1s}}", "shared: {a: [{wait: $time}]}", "nothing uses 'tme'"},
        {"{wait: 1s, with: {a: 1}}", "", "only 'do' has 'with'"},
        {"wait: 1s", "include: absent.yaml", "absent.yaml"},
        {"{wait: 1s, requirement: R1}", "", "it verifies nothing"},
        {"wait: 1s", "requirement:", "names no id"},
        {"wait: 1s", "requirement: R1", "it verifies nothing"}};
    for (const auto& [step, more, text] : mistakes)
        EXPECT_THAT(hil(scenario({step}, more)), ends_with(1, "test.yaml:", text)) << step << more;
    std::string doubling = "shared:\n  s0: [{wait: 1ms}]\n";
    for (int i = 1; i < 15; ++i)
        doubling += fmt::format("  s{0}: [{{do: s{1}}}, {{do: s{1}}}, {{do: s{1}}}]\n", i, i - 1);
    EXPECT_THAT(hil(scenario({"do: s14"}, doubling)), ends_with(1, "more than 100000 steps"));
}

TEST_F(Mirror, RequirementsReachTheReportsWithTheirEvidence) {
    const std::string file =
        scenario({"set: {bus.Request.Value: 5}",
                  "{requirement: [R<1>, R2], expect: {signal: bus.Answer.Value, is: 5, within: 20ms}}",
                  "{requirement: R2, expect: {message: bus.Result, within: 20ms}}"},
                 "requirement: ALL\n");
    const Arguments reports{"--junit", folder_ / "a.xml", "--html", folder_ / "a.html"};
    EXPECT_THAT(hil(file, reports), ends_with(1, "3 requirements: 1 passed, 2 failed (ALL, R2), 0 skipped"));
    EXPECT_THAT(
        read_text(folder_ / "a.xml"),
        HasSubstr(
            R"(<property name="requirement" value="R&#60;1&#62;"/><property name="requirement" value="R2"/></properties>)"
            "<system-out>expected  bus.Answer.Value is 5 within 20 ms\nseen      5 at 0.000 s"));
    EXPECT_THAT(read_text(folder_ / "a.html"),
                testing::ContainsRegex(R"(class="passed">passed<td rowspan="2">R&#60;1&#62;<tr>[^
]*line 5<br>[^
]*seen</span> 5 at 0.000 s)"));
    // What passed before a crash verifies nothing.
    EXPECT_THAT(
        play({"{requirement: R1, expect: {message: bus.Beat, within: 1s}}", "set: {bus.Request.Value: 5}", "wait: 1s"},
             {"--set", "answer.crash_at=5"}),
        ends_with(1, "1 failed (R1)"));
}

TEST_F(Mirror, ARequirementDoesNotPassOnPartOfAnInterruptedRun) {
    const std::string step = "expect: {message: bus.Beat, within: 1s}";
    const std::string quick = folder_.write("quick.yaml", read_text(scenario({step}, "requirement: R1\n")));
    Process suite{{build_folder() / "bin/executor-hil", "run", quick, scenario({"wait: 1000h"}), quick, "-j", "1",
                   "--program", program_, "--logs", folder_ / ""}};
    ASSERT_TRUE(suite.prints("passed"));
    suite.signal(SIGINT);
    EXPECT_THAT(suite.wait(), ends_with(1, "that did not start", "1 failed (R1)"));
}

/// Unfolds the first scenario, and writes into the title which colours the first chart of each has.
constexpr std::string_view page_user = R"(<script>addEventListener("load", () => {
  const [passed, failed] = document.querySelectorAll("details"), seen = [passed.querySelector(".charts").group === undefined];
  passed.open = true;
  passed.dispatchEvent(new Event("toggle"));
  for (const {graph, element} of [passed, failed].map(each => each.querySelector(".charts").group.charts[0])) {
    const colour = time => element.querySelector("canvas").getContext("2d").getImageData(graph.toDomXCoord(time), 40, 1, 1).data;
    const name = ([red, green, , alpha]) => alpha < 20 ? "none" : green > 120 ? "orange" : "red";
    seen.push(...[0.13, 0.27, 0.44].map(time => name(colour(time))));
  }
  document.title = seen.join();
});</script>)";

TEST_F(Mirror, ThePageMarksFaultsAndFailuresInABrowser) {
    if (const auto head = chart::head_html(); !head) GTEST_SKIP() << head.error().report();
    if (run({"chromium", "--version"}).status != 0) GTEST_SKIP() << "chromium is not installed";
    const std::string file = scenario({"wait: 200ms", "silence: {message: bus.Request, for: 100ms}", "wait: 200ms",
                                       "expect: {signal: bus.Answer.Value, is: $value, within: 100ms}", "wait: 100ms"},
                                      "sweep: {value: [0, 1]}\n");
    ASSERT_THAT(hil(file, {"--html", folder_ / "a.html"}), ends_with(1, "1 passed, 1 failed"));
    EXPECT_EQ(title_in_browser(folder_.write("used.html", read_text(folder_ / "a.html").append(page_user)), folder_),
              "true,none,orange,none,none,orange,red");
}

}  // namespace
}  // namespace executor::test
