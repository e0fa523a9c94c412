#include "tests/hil/mirror.hpp"
#include "tests/support/mcap.hpp"

namespace executor::test {
namespace {

TEST_F(Mirror, TheTraceHasEachRunOnItsThreadAndArrowsAlongTheChain) {
    const std::string log = drive({"set: {bus.Job.Value: 1}", "wait: 100ms"});
    ASSERT_THAT(run(replay(log, {"--trace", folder_ / "trace.json"})), ends_with(0));
    const auto events = nlohmann::json::parse(read_text(folder_ / "trace.json"))["traceEvents"];
    std::map<int, std::string> tracks;
    std::map<std::string, int> runs;
    for (const auto& event : events) {
        if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
        if (event["ph"] == "X") ++runs[tracks[event["tid"]] + "/" + event["name"].get<std::string>()];
    }
    EXPECT_EQ(runs["bus/answer"], stats()["tasks"]["answer"]["runs"]);
    EXPECT_EQ(runs["gpu main: work/work"], 1);

    const auto slice_at = [&](const nlohmann::json& point) -> std::string {
        for (const auto& event : events) {
            if (event["ph"] != "X" || event["tid"] != point["tid"]) continue;
            const double offset = point["ts"].get<double>() - event["ts"].get<double>();
            if (offset >= 0 && offset < event["dur"].get<double>() - 1e-4) return event["name"];
        }
        return "nothing";
    };
    std::map<int, std::string> arrows;
    for (const auto& event : events) {
        if (event["ph"] == "s" || event["ph"] == "f")
            arrows[event["id"]] += slice_at(event) + (event["ph"] == "s" ? " > " : "");
    }
    std::set<std::string> kinds;
    for (const auto& [id, arrow] : arrows) kinds.insert(arrow);
    EXPECT_THAT(kinds, testing::UnorderedElementsAre("bus.Request > answer", "bus.Job > submit", "submit > work",
                                                     "work > report", "report > bus.Result"));
}

TEST_F(Mirror, ATraceThatCannotBeWrittenIsAnError) {
    const std::string log = drive({"wait: 100ms"});
    EXPECT_THAT(run(replay(log, {"--trace", "/dev/full"})), ends_with(1, "No space left"));
    EXPECT_THAT(run(replay(log, {"--trace", log})), ends_with(2, "would overwrite"));
}

TEST_F(Mirror, ATasksLogIsFormattedLaterAndWhatFindsNoRoomIsCounted) {
    const std::string log = drive({"wait: 5ms", "set: {bus.Request.Value: 255}", "wait: 100ms"});
    EXPECT_THAT(run(replay(log, {"--set", "answer.lines=1", "--record", folder_ / "a.mcap"})),
                ends_with(0, "[   0.010190] answer: the value is 0xff, 0.50 true after 1.5 ms\n",
                          "{} and {} [its values do not fit"));
    EXPECT_THAT(messages_on("/rosout", folder_ / "a.mcap").at(0).second, HasSubstr("the value is 0xff, 0.50 true"));
    EXPECT_THAT(run(replay(log, {"--set", "answer.lines=100"})), ends_with(0, "answer: 36 log lines came too fast"));
}

TEST_F(Mirror, AProfilerSeesEachRunAsAnNvtxRange) {
    const std::string profiler = build_folder() / "tests/bin/libfake_profiler.so";
    if (!std::filesystem::exists(profiler)) GTEST_SKIP() << "this build has no NVTX";
    const std::string log = drive({"set: {bus.Job.Value: 1}", "wait: 100ms"});
    EXPECT_THAT(
        run(joined({"env", "NVTX_INJECTION64_PATH=" + profiler}, replay(log))),
        ends_with(0, "domain executor", "start 1 answer\nend 1\nstart 2 submit\nend 2\nstart 3 work\n", "end 3\n"));
}

}  // namespace
}  // namespace executor::test
