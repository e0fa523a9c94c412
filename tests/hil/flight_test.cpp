#include <csignal>

#include "tests/hil/mirror.hpp"

namespace executor::test {
namespace {

std::vector<std::string> files_in(const std::string& folder) {
    std::vector<std::string> files;
    for (const auto& file : std::filesystem::directory_iterator{folder}) files.push_back(file.path());
    return files;
}

TEST_F(MirrorLive, AFlightRecordingReproducesTheDeadlineMissThatCausedIt) {
    const std::string log = drive({"wait: 300ms", "set: {bus.Request.Value: 9}", "wait: 600ms"});
    ASSERT_THAT(run(live(log, {"--set", "answer.stall_at=9", "--flight-recorder", folder_ / "flights"})),
                ends_with(0, "flight recording", "task 'answer' missed its deadline"));
    const auto misses = stats()["tasks"]["answer"]["deadline_misses"];
    ASSERT_GE(misses, 1);

    // The cause is not in the frames, and the task does not stall again.
    ASSERT_THAT(run(replay(log)), ends_with(0));
    EXPECT_EQ(stats()["tasks"]["answer"]["deadline_misses"], 0);
    EXPECT_THAT(run(replay(files_in(folder_ / "flights").at(0), {"--record-sent", folder_ / "sent.log"})),
                ends_with(0, "it was made with --set answer.stall_at=9"));
    EXPECT_GE(stats()["tasks"]["answer"]["deadline_misses"], 1);
    const auto answers = frames_of(folder_ / "sent.log", 512);
    EXPECT_GE(std::ranges::find(answers, 9, [](const can::Frame& frame) { return frame.data[0]; })->time, Time{550ms});
}

TEST_F(MirrorLive, AFlightRecordingHasTheSamplesOfAnotherProcess) {
    const Arguments flaw{"--set", "watch.throw_at=200"};
    Process system{live(drive({"wait: 60s"}), joined(flaw, {"--flight-recorder", folder_ / "flights"}))};
    ASSERT_TRUE(system.prints("is running"));
    {
        const Process source{
            {build_folder() / "bin/executor-bench-source", "stranger", "outside", "4", "1", "0", "2000"}};
        ASSERT_TRUE(system.prints("task 'watch' failed"));
        system.signal(SIGINT);
    }
    const std::string output = system.wait().output;
    const std::size_t line = output.find("watch: sample ");
    EXPECT_THAT(run(replay(files_in(folder_ / "flights").at(0), flaw)),
                ends_with(0, output.substr(line, output.find('\n', line) - line),
                          "watch: 1 run failed, the first with: a bad sample"));
}

TEST_F(MirrorLive, AStackOverflowWritesAFlightRecording) {
    const std::string log = drive({"wait: 100ms", "set: {bus.Request.Value: 4}", "wait: 60s"});
    EXPECT_THAT(run(live(log, {"--set", "answer.overflow_at=4", "--flight-recorder", folder_ / "flights"})),
                ends_with(-SIGSEGV, "signal SIGSEGV"));
}

TEST_F(MirrorLive, ASignalOrACrashWritesAFlightRecording) {
    Process system{live(drive({"wait: 60s"}), {"--flight-recorder", folder_ / "asked"})};
    ASSERT_TRUE(system.prints("is running"));
    system.signal(SIGUSR1);
    ASSERT_TRUE(system.prints("signal SIGUSR1"));
    system.signal(SIGINT);
    EXPECT_THAT(system.wait(), ends_with(0));
    EXPECT_THAT(run(replay(files_in(folder_ / "asked").at(0))), ends_with(0, "written for: signal SIGUSR1"));

    const Arguments flaw{"--set", "answer.crash_at=4"};
    const std::string log = drive({"wait: 100ms", "set: {bus.Request.Value: 4}", "wait: 60s"});
    EXPECT_THAT(run(live(log, joined(flaw, {"--flight-recorder", folder_ / "crashed"}))),
                ends_with(-SIGABRT, "signal SIGABRT"));
    EXPECT_EQ(run(replay(files_in(folder_ / "crashed").at(0), flaw)).status, -SIGABRT);
}

TEST_F(Mirror, AFlightRecordingKeepsOnlyTheLastSecondsAndTheSilenceAtItsEnd) {
    const std::string log = drive({"wait: 20s", "silence: {message: bus}", "wait: 5s"});
    ASSERT_THAT(run(replay(log, {"--flight-recorder", folder_ / "flights", "--flight-length", "2s", "--interface",
                                 "bus=vcan7"})),
                ends_with(0, "bus.Request timed out"));
    const auto files = files_in(folder_ / "flights");
    ASSERT_EQ(files.size(), 1U);
    EXPECT_EQ(frames_of(files[0], 256).size(), 200U);
    EXPECT_THAT(run(replay(files[0])),
                testing::AllOf(ends_with(0, "bus.Request: 1 timeout\n"), Not(ends_with(0, "another configuration"))));
    EXPECT_THAT(run({build_folder() / "bin/executor-ctl", "convert", files[0], folder_ / "a.asc"}), ends_with(0));
}

TEST_F(Mirror, AFlightRecordingRepeatsABusOff) {
    const std::string log = drive({"wait: 100ms", "bus_off: {channel: bus, for: 150ms}", "wait: 1s"});
    ASSERT_THAT(run(replay(log, {"--flight-recorder", folder_ / "flights"})), ends_with(0, "bus went bus-off"));
    EXPECT_THAT(run(replay(files_in(folder_ / "flights").at(0))), ends_with(0, "bus: 1 time bus-off"));
}

TEST_F(Mirror, ReplaysThousandsOfLateRunsOfAFastTopic) {
    std::string log = "# executor flight recording, format 1\n# start 1.0\n# end 1.5\n";
    for (int i = 0; i < 2000; ++i)
        log += fmt::format("# (1.{0:06}) late watch 0.000050\n# (1.{0:06}) invalid outside 1.{0:06} 1.{0:06}\n",
                           100 * i + 100);
    EXPECT_THAT(run(replay(folder_.write("a.log", log + "# frames\n"))), ends_with(0));
    EXPECT_EQ(stats()["tasks"]["watch"]["runs"], 2000);
    EXPECT_GE(stats()["tasks"]["watch"]["run_time"]["p50_us"], 50);
}

// This file stands for those that users have stored, and must never change.
TEST_F(Mirror, ReplaysAFlightRecordingOfFormat1) {
    EXPECT_THAT(run(replay(source_folder() / "tests/hil/format_1.log", {"--set", "watch.throw_at=1"})),
                ends_with(1, "another configuration", "up to 2 inputs are missing", "sample 258 is too much",
                          "lost its device"));
    const nlohmann::json counters = stats();
    EXPECT_EQ(counters["tasks"]["answer"]["deadline_misses"], 1);
    EXPECT_EQ(counters["tasks"]["work"]["fallbacks"], 1);
    EXPECT_EQ(counters["tasks"]["watch"]["runs"], 2);
    EXPECT_EQ(counters["channels"]["bus"]["link_losses"], 1);
    EXPECT_EQ(counters["elapsed_us"], 900'000);
}

TEST_F(Mirror, RefusesAFlightRecordingThatIsDamagedOrOfAnotherSystem) {
    const std::string whole = read_text(source_folder() / "tests/hil/format_1.log");
    const auto with = [&](const std::string& part, const std::string& other) {
        return run(replay(folder_.write("a.log", replaced(whole, part, other))));
    };
    EXPECT_THAT(with("format 1", "format 2"), ends_with(1, "use a later release"));
    EXPECT_THAT(with("# 02010000", "# 0201"), ends_with(1, "a.log:13", "lacks 2 bytes"));
    EXPECT_THAT(with("late answer", "late other"),
                ends_with(1, "does not fit this system", "there is no task 'other'"));
    EXPECT_THAT(with("0.300000", "soon"), ends_with(1, "'soon' is no time"));
    EXPECT_THAT(run(replay(folder_.write("a.log", whole.substr(0, whole.find("# frames"))))),
                ends_with(1, "is not whole"));
}

}  // namespace
}  // namespace executor::test
