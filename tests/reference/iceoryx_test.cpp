#include <sys/mman.h>

#include <csignal>

#include "src/core/memory.hpp"
#include "src/iceoryx/broker.hpp"
#include "tests/reference/reference.hpp"

namespace executor::test {
namespace {

class IceoryxLive : public ReferenceLive {
protected:
    void TearDown() override {
        if (!roudi_) return;
        roudi_->signal(SIGCONT);
        roudi_->signal(SIGTERM);
        roudi_->wait();
    }

    /// Returns why the test must be skipped, or nothing.
    std::string start_roudi(int size, int count) {
        if (run({"iox-roudi", "--version"}).status == 127) return "iox-roudi is not installed";
        const std::string config = folder_.write(
            "roudi.toml", "[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = " + std::to_string(size) +
                              "\ncount = " + std::to_string(count) + "\n");
        roudi_.emplace(Arguments{"iox-roudi", "-c", config, "-k", "1"});
        EXPECT_TRUE(roudi_->prints("RouDi is ready"));
        return {};
    }

    [[nodiscard]] Arguments live() const { return light_replay({"--speed", "0.5", "--best-effort"}); }

    std::optional<Process> roudi_;
};

TEST_F(IceoryxLive, APlainSubscriberInAnotherProcessGetsTheSamples) {
    Process system{live()};
    ASSERT_TRUE(system.prints("is running"));

    const Process subscriber{{build_folder() / "examples/watch_risk"}};

    EXPECT_TRUE(subscriber.prints("lead  40.00 m  risk 0.00"));
    system.signal(SIGINT);
    EXPECT_THAT(system.wait(), ends_with(0, "RouDi runs inside this program"));
    EXPECT_EQ(stats()["roudi"], "embedded");
}

TEST_F(IceoryxLive, JoinsARunningRouDiWhosePoolsFit) {
    SKIP_IF(start_roudi(1024, 100));

    EXPECT_THAT(run(light_replay({"--export"})), ends_with(0, "joined the running RouDi"));

    EXPECT_EQ(stats()["topics"]["scene"]["exported"], 160);
    EXPECT_TRUE(ipc::roudi_is_running());
}

TEST_F(IceoryxLive, AProcessJoinsAgainThoughTheMemoryThenLiesElsewhere) {
    SKIP_IF(start_roudi(1024, 100));
    for (int round = 0; round < 2; ++round) {
        auto broker = ipc::Broker::connect("again", {});
        ASSERT_TRUE(broker) << broker.error().message;
        EXPECT_EQ(ipc::payload_segments().size(), 1U);
        const std::vector<MappedRange> before = mapped_ranges();
        broker->reset();
        for (const MappedRange& range : before) {
            if (!range.path.starts_with("/dev/shm")) continue;
            ASSERT_EQ(::mmap(range.pages.data(), range.pages.size(), PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
                      range.pages.data());
        }
    }
}

TEST_F(IceoryxLive, RefusesARouDiWhoseChunksAreTooSmall) {
    SKIP_IF(start_roudi(128, 1000));
    EXPECT_THAT(run(light_replay({"--export"})),
                ends_with(1, "does not fit topic 'scene'", "no pool that large", "size = 320"));
}

TEST_F(IceoryxLive, RefusesARouDiWithTooFewChunksForAllTopicsTogether) {
    SKIP_IF(start_roudi(1024, 20));
    EXPECT_THAT(run(light_replay({"--export"})), ends_with(1, "does not fit topic 'risk'", "has 20 free"));
}

TEST_F(IceoryxLive, GivesUpOnARouDiThatDoesNotAnswer) {
    SKIP_IF(start_roudi(1024, 100));
    roudi_->signal(SIGSTOP);
    EXPECT_THAT(run(light_replay({"--export"})), ends_with(1, "does not answer", "hint: restart it"));
}

TEST_F(IceoryxLive, RunsOnAndEndsWhenTheRouDiThatItJoinedIsKilled) {
    SKIP_IF(start_roudi(1024, 100));
    Process system{light_replay({"--speed", "1", "--duration", "1500ms", "--best-effort"})};
    ASSERT_TRUE(system.prints("is running"));

    roudi_.reset();

    EXPECT_THAT(system.wait(), ends_with(0));
    EXPECT_GE(stats()["tasks"]["track"]["runs"], 20);
    EXPECT_THAT(run(light_replay({"--export"})), ends_with(0, "RouDi runs inside this program"));
}

TEST_F(IceoryxLive, RefusesASecondCopyButNotAReplayAndStartsAgainAfterAKill) {
    Process first{live()};
    ASSERT_TRUE(first.prints("is running"));

    EXPECT_THAT(run(light_replay({"--export"})), ends_with(1, "'collision_warning' is already running"));
    EXPECT_THAT(run(light_replay({})), ends_with(0));

    first.signal(SIGKILL);
    first.wait();
    EXPECT_THAT(run(light_replay({"--export"})), ends_with(0));
}

}  // namespace
}  // namespace executor::test
