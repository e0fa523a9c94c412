#include "tests/faults/survivor.hpp"
#include "tests/support/threads.hpp"

namespace executor::test {
namespace {

TEST_F(SurvivorLive, AFullDiskUnderARecording) {
    std::filesystem::create_symlink("/dev/full", folder_ / "full.log");
    start({"--record", folder_ / "full.log"});
    ASSERT_TRUE(mirror_->prints("a recording has stopped"));
    EXPECT_THAT(stop_and_count(1).output, HasSubstr("No space left"));
}

TEST_F(SurvivorLive, AStopOfTwoSecondsLeavesNoBurstAndNoAlarm) {
    start();
    ASSERT_TRUE(goes_on_sending(" 202#"));
    mirror_->signal(SIGSTOP);
    std::this_thread::sleep_for(2s);
    mirror_->signal(SIGCONT);
    stop_and_count();
    EXPECT_GE(stats()["channels"]["bus"]["outputs"]["Beat"]["missed_periods"], 38);
    EXPECT_EQ(stats()["watchdog"]["alarms"], 0);
    const auto beats = frames_of(sent_, beat_id);
    for (std::size_t i = 0; i + 3 < beats.size(); ++i) EXPECT_GT(beats[i + 2].time - beats[i].time, 45ms) << i;
}

TEST_F(SurvivorLive, StressOnEveryCore) {
    if (run({"stress-ng", "--version"}).status == 127) GTEST_SKIP() << "stress-ng is not installed";
    start();
    EXPECT_THAT(run({"stress-ng", "--cpu", "0", "--vm", "1", "--vm-bytes", "64M", "--switch", "1", "--timeout", "2",
                     "--temp-path", folder_ / ""}),
                ends_with(0));
    stop_and_count();
}

TEST_F(SurvivorLive, AllThreadsOnOneCore) {
    const std::string log = drive({"set: {bus.Job.Value: 1}", "wait: 60s"});
    mirror_.emplace(
        joined({"taskset", "--cpu-list", std::to_string(::sched_getcpu())}, live(log, {"--record-sent", sent_})));
    ASSERT_TRUE(mirror_->prints("is running"));
    EXPECT_TRUE(goes_on_sending(" 200#00"));
    stop_and_count();
    EXPECT_EQ(stats()["chains"]["job"]["count"], 1);
}

TEST_F(SurvivorLive, StrictEndsATaskThatMakesASystemCall) {
    start({"--strict", "--trace", folder_ / "trace.json", "--set", "answer.lines=1"});
    EXPECT_TRUE(goes_on_sending(" 200#02"));
    stop_and_count();
    start({"--strict", "--set", "answer.stall_at=2"});
    EXPECT_THAT(mirror_->wait(), ends_with(1, "thread 'bus' made system call", "hint: "));
}

TEST_F(SurvivorLive, APageFaultOfATaskIsCounted) {
    start({"--set", "answer.touch_at=2"});
    EXPECT_TRUE(goes_on_sending(" 200#02"));
    stop_and_count();
    EXPECT_GE(stats()["page_faults"]["bus"], 16);
}

TEST_F(Mirror, SurvivesAFloodWithItsBeatOnTime) {
    EXPECT_THAT(play({"flood: {channel: bus, load: 100, id: 0x7FF}",
                      "period: {message: bus.Beat, is: 50ms, jitter: 0, for: 2s}",
                      "expect: {counter: channels.bus.dropped, is: 0}"}),
                ends_with(0, "1 passed"));
}

}  // namespace
}  // namespace executor::test
