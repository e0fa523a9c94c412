#include <sys/resource.h>

#include "tests/hil/mirror.hpp"

namespace executor::test {
namespace {

std::string tool(const char* name) { return build_folder() / "bin" / name; }

/// Like a disk with so much room for each file.
std::function<void()> room_for(rlim_t bytes) {
    return [bytes] {
        const rlimit limit{bytes, bytes};
        ::setrlimit(RLIMIT_FSIZE, &limit);
    };
}

std::vector<std::string> names_in(const std::string& folder) {
    std::vector<std::string> names;
    for (const auto& file : std::filesystem::directory_iterator{folder}) names.push_back(file.path().filename());
    std::ranges::sort(names);
    return names;
}

TEST_F(Mirror, NoToolWritesOverAFileOfAnotherKindAndEachWritesOverItsOwn) {
    const std::string log = drive({"wait: 100ms"});
    const std::vector<std::pair<Arguments, const char*>> writers{
        {{tool("executor-hil"), "run", scenario({"wait: 1ms"}), "--program", program_, "--html"}, "a.html"},
        {{tool("executor-hil"), "run", scenario({"wait: 1ms"}), "--program", program_, "--junit"}, "a.xml"},
        {{tool("executor-gen"), "check", system_, "--roudi"}, "a.toml"},
        {{tool("executor-gen"), "report", system_, "-o"}, "b.html"},
        {{tool("executor-ctl"), "convert", log}, "a.txt"},
        {{program_, "--replay", log, "--stats"}, "a.json"},
        {{program_, "--replay", log, "--trace"}, "b.json"},
        {{program_, "--replay", log, "--record"}, "a.blf"}};
    for (const auto& [command, name] : writers) {
        SCOPED_TRACE(name);
        for (int round = 0; round < 2; ++round) EXPECT_THAT(run(joined(command, {folder_ / name})), ends_with(0));
        for (const std::string& other : {read_text(system_), read_text(source_folder() / "tests/hil/mirror/bus.dbc"),
                                         read_text(program_).substr(0, 4096)}) {
            EXPECT_THAT(run(joined(command, {folder_.write("precious", other)})), ends_with(1, "would overwrite"));
            EXPECT_EQ(read_text(folder_ / "precious"), other);
        }
    }
    EXPECT_THAT(run(joined(writers[0].first, {log})), ends_with(1, "would overwrite"));
    EXPECT_THAT(run(joined(writers[2].first, {folder_ / "a.json"})), ends_with(1, "would overwrite"));
    EXPECT_THAT(run(joined(writers[6].first, {folder_ / "a.json"})), ends_with(1, "would overwrite"));
}

TEST_F(Mirror, AKeptLogDoesNotReplaceTheOneThatItsScenarioPlays) {
    const std::string played = read_text(drive({"set: {bus.Request.Value: 3}", "wait: 100ms"}));
    EXPECT_THAT(play({"play: {file: mirror.test.log}", "wait: 10ms"}, {"--keep-logs"}),
                ends_with(0, "mirror.test.2.log"));
    EXPECT_EQ(read_text(log_), played);
}

TEST_F(Mirror, AFullDiskLeavesTheOldFileAndNoFragment) {
    const std::string log = drive({"wait: 5s"});
    const TempDir out;
    const std::string old = "(1.000000) can0 123#\n";
    const std::string kept = out.write("a.log", old);
    EXPECT_EQ(run({tool("executor-ctl"), "convert", log, kept}, room_for(4000)).status, 1);
    EXPECT_EQ(run({tool("executor-ctl"), "convert", log, out / "b.log"}, room_for(4000)).status, 1);
    EXPECT_EQ(run({program_, "--replay", log, "--record", kept}, room_for(4000)).status, 1);
    EXPECT_EQ(run({tool("executor-gen"), "new", out / "project"}, room_for(4000)).status, 1);
    EXPECT_EQ(run({tool("executor-hil"), "derive", system_, "-o", out / ""}, room_for(200)).status, 1);
    EXPECT_THAT(names_in(out / ""), testing::ElementsAre("a.log"));
    EXPECT_EQ(read_text(kept), old);
}

TEST_F(Mirror, NoLogIsWrittenUnderTheNameOfAnotherFormat) {
    const std::string log = drive({"wait: 10ms"});
    for (const char* name : {"a.mf4", "a.CSV", "a.log.gz"}) {
        EXPECT_THAT(run({tool("executor-ctl"), "convert", log, folder_ / name}), ends_with(1, "no log is written"));
        EXPECT_FALSE(std::filesystem::exists(folder_ / name));
    }
}

TEST_F(MirrorLive, ARestartKeepsTheRecordingOfTheRunBefore) {
    const std::string log = drive({"wait: 100ms"});
    const TempDir out;
    const std::string crash = "(1.000000) can0 123#\n";
    EXPECT_THAT(run(live(log, {"--record", out.write("a.log", crash)})), ends_with(0, "a.log' is now 'a-"));
    ASSERT_EQ(names_in(out / "").size(), 2U);
    EXPECT_EQ(read_text(out / names_in(out / "")[0]), crash);
    EXPECT_EQ(frames_of(out / "a.log", 256).size(), 10U);
}

TEST_F(Mirror, AReplayThatFailsAndAStandardStreamEraseNothing) {
    const std::string log = drive({"wait: 100ms"});
    const std::string earlier = "(1.000000) can0 123#\n";
    const std::string out = folder_.write("out.log", earlier);
    EXPECT_THAT(run(replay(folder_.write("bad.log", read_text(log) + "(9.0) can0 1#x\n"), {"--record", out})),
                ends_with(1));
    EXPECT_EQ(read_text(out), earlier);
    EXPECT_THAT(run({"sh", "-c", R"("$0" --replay "$1" --stats /dev/stdout >>"$2")", replay(log, {})[0], log, out}),
                ends_with(0));
    EXPECT_THAT(read_text(out), testing::StartsWith(earlier));
}

TEST_F(Mirror, CountsASendThatIsReplacedAndOneWithANan) {
    const std::string log = drive({"wait: 100ms", "set: {bus.Request.Value: 2}", "wait: 30ms"});
    EXPECT_THAT(run(replay(log, {"--set", "answer.twice_at=2"})), ends_with(0, "answer: 3 sends were replaced"));
    EXPECT_EQ(stats()["tasks"]["answer"]["replaced_sends"], 3);
    EXPECT_THAT(run(replay(log, {"--set", "answer.nan_at=0x2", "--flight-recorder", folder_ / "flights"})),
                ends_with(0, "answer: 3 writes had a NaN", "task 'answer' sent a NaN"));
    EXPECT_EQ(stats()["tasks"]["answer"]["nan_sends"], 3);
}

}  // namespace
}  // namespace executor::test
