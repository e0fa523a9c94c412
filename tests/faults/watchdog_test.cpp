#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "src/support/unique_fd.hpp"
#include "tests/faults/survivor.hpp"
#include "tests/support/threads.hpp"

namespace executor::test {
namespace {

std::vector<std::string> stall(const char* length) {
    return {"--set", "answer.stall_at=2", "--set", fmt::format("answer.stall_for={}", length)};
}

TEST_F(SurvivorLive, TheWatchdogNamesAStuckTaskAndFeedsSystemdOnlyWhileAllIsWell) {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    (folder_ / "notify").copy(address.sun_path, sizeof address.sun_path - 1);
    const UniqueFd systemd{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    ASSERT_EQ(::bind(systemd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    start(stall("2s"), {"env", "NOTIFY_SOCKET=" + (folder_ / "notify"), "WATCHDOG_USEC=400000"});

    std::string told;
    const auto hears = [&](const std::string& words) {
        return eventually([&] {
            std::array<char, 200> text{};
            if (::recv(systemd.get(), text.data(), text.size() - 1, 0) > 0) told += std::string{text.data()} + ";";
            return told.find(words) != std::string::npos;
        });
    };
    EXPECT_TRUE(hears("READY=1;WATCHDOG=1;")) << told;
    EXPECT_TRUE(hears("STATUS=thread 'bus' is stuck in task 'answer';STATUS=thread 'bus' runs again;")) << told;
    told.clear();
    EXPECT_TRUE(hears("WATCHDOG=1;"));
    EXPECT_THAT(stop_and_count().output, HasSubstr("watchdog: thread 'bus' is stuck in task 'answer'"));
    EXPECT_GE(stats()["channels"]["bus"]["outputs"]["Beat"]["missed_periods"], 30);
}

TEST_F(SurvivorLive, TheWatchdogSendsSubstitutesAndTheBeatForAStuckChannel) {
    start(stall("50s"), {"env", "MIRROR_ACTION=substitute"});
    ASSERT_TRUE(mirror_->prints("is stuck in task 'answer'"));
    EXPECT_TRUE(goes_on_sending(" 202#"));
    EXPECT_EQ(frames_of(sent_, answer_id).back().data[0], no_answer);
}

TEST_F(SurvivorLive, TheWatchdogWithholdsWhatATaskWritesForAsLongAsItOverruns) {
    start({"--set", "answer.slow_runs=100"}, {"env", "MIRROR_ACTION=substitute"});
    ASSERT_TRUE(mirror_->prints("task 'answer' has overrun"));
    ASSERT_TRUE(mirror_->prints("task 'answer' keeps its time again"));
    EXPECT_TRUE(goes_on_sending(" 200#02"));
    stop_and_count();
    EXPECT_GT(stats()["channels"]["bus"]["outputs"]["Answer"]["superseded"], 10);
}

TEST_F(SurvivorLive, TheWatchdogEndsTheProcessForARestart) {
    start(stall("50s"), {"env", "MIRROR_ACTION=exit"});
    EXPECT_THAT(mirror_->wait(), ends_with(1, "is stuck in task 'answer'"));
    EXPECT_EQ(frames_of(sent_, answer_id).back().data[0], no_answer);
    EXPECT_EQ(stats()["watchdog"]["alarms"], 1);
    start();
    stop_and_count();
}

TEST_F(SurvivorLive, SigtermSendsTheSubstitutesAndEndsThoughATaskIsStuck) {
    start(stall("50s"));
    ASSERT_TRUE(mirror_->prints("is stuck in task 'answer'"));
    mirror_->signal(SIGTERM);
    EXPECT_THAT(mirror_->wait(), ends_with(1, "the stop took too long: thread 'bus' is stuck in task 'answer'"));
    EXPECT_EQ(frames_of(sent_, answer_id).back().data[0], no_answer);
}

TEST_F(SurvivorLive, SigtermEndsItThoughATaskSpinsOnItsOnlyCore) {
    if (!may_use_fifo()) GTEST_SKIP() << "SCHED_FIFO is refused";
    const std::string core = std::to_string(::sched_getcpu());
    start(joined(stall("5s"), {"--set", "answer.spins=true", "--set", "answer.lines=1"}),
          {"taskset", "--cpu-list", core});
    std::this_thread::sleep_for(600ms);
    mirror_->signal(SIGTERM);
    EXPECT_THAT(mirror_->wait(), ends_with(1, "the stop took too long: thread 'bus' is stuck in task 'answer'"));
    EXPECT_EQ(frames_of(sent_, answer_id).back().data[0], no_answer);
}

TEST_F(SurvivorLive, SigtermLeavesTheCountersThoughTheDiskIsSlow) {
    start({}, {"env", "LD_PRELOAD=" SLOW_DISK});
    ASSERT_TRUE(goes_on_sending(" 202#"));
    mirror_->signal(SIGTERM);
    EXPECT_THAT(mirror_->wait(), ends_with(0));
    EXPECT_GT(stats()["tasks"]["answer"]["runs"], 0);
    EXPECT_EQ(frames_of(sent_, answer_id).back().data[0], no_answer);
}

TEST_F(SurvivorLive, SigtermEndsItThoughNoOneReadsItsOutput) {
    const std::string pipe = folder_ / "pipe";
    ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
    const UniqueFd unread{::open(pipe.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)};
    ::fcntl(unread.get(), F_SETPIPE_SZ, 4096);
    mirror_.emplace(live(requests(10ms, 200ms), {"--record-sent", sent_, "--set", "answer.lines=64"}),
                    [&] { ::dup2(::open(pipe.c_str(), O_WRONLY), STDOUT_FILENO); });
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(sent_) && count_sent(" 200#02") > 5; }));
    mirror_->signal(SIGTERM);
    EXPECT_NE(mirror_->wait().status, 0);
    EXPECT_EQ(frames_of(sent_, answer_id).back().data[0], no_answer);
    EXPECT_GT(stats()["tasks"]["answer"]["runs"], 5);
}

}  // namespace
}  // namespace executor::test
