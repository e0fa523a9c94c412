#include <grp.h>
#include <unistd.h>

#include "tests/faults/survivor.hpp"

namespace executor::test {
namespace {

std::vector<std::string> stranger(const char* name, const char* habit) {
    return {build_folder() / "tests/bin/stranger", fmt::format("executor-stranger-{}", name), habit};
}

std::vector<std::string> publisher(int bytes, int hash, int period_us) {
    return {build_folder() / "bin/executor-bench-source",
            "stranger",
            "outside",
            std::to_string(bytes),
            "1",
            std::to_string(hash),
            std::to_string(period_us)};
}

TEST_F(SurvivorLive, ASubscriberThatStallsAndOneThatIsKilledAHundredTimes) {
    start({}, {}, 1ms);
    const Process stalled{stranger("a", "stall")};
    ASSERT_TRUE(stalled.prints("took 1"));
    for (int kills = 0; kills < 100; ++kills) ASSERT_TRUE(Process{stranger("b", "read")}.prints("took 1")) << kills;
    stop_and_count();
}

TEST_F(SurvivorLive, SubscribersThatHoardEveryChunk) {
    start({}, {}, 1ms);
    std::deque<Process> hoarders;
    for (const char* name : {"a", "b", "c"})
        ASSERT_TRUE(hoarders.emplace_back(stranger(name, "hoard")).prints("took 1\n"));
    // They take at different times, since a chunk that two hold is only one.
    const auto is_exhausted = [&] {
        if (hoarders.size() < 12) hoarders.emplace_back(stranger(std::to_string(hoarders.size()).c_str(), "hoard"));
        const auto view =
            nlohmann::json::parse(run({build_folder() / "bin/executor-ctl", "top", "--json", "-n", "1"}).output);
        return view["topics"]["reading"]["not_exported"] > 100;
    };
    ASSERT_TRUE(eventually(is_exhausted));
    EXPECT_TRUE(goes_on_sending(" 200#02"));
    EXPECT_THAT(stop_and_count().output, HasSubstr("samples not exported"));
}

TEST_F(SurvivorLive, APublisherThatIsKilledAsItPublishes) {
    start({"--set", "watch.throw_at=1"});
    for (int kills = 0; kills < 20; ++kills) {
        const Process flood{publisher(4, 0, 0)};
        ASSERT_TRUE(mirror_->prints("too much"));
        std::this_thread::sleep_for(20ms + kills * 137us);
    }
    stop_and_count();
    EXPECT_GT(stats()["topics"]["outside"]["received"], 0);
}

TEST_F(SurvivorLive, SamplesOfTheWrongSizeOrType) {
    for (const auto& [bytes, hash, reason] :
         {std::tuple{2, 0, "its size is not 4 bytes"}, {4, 77, "that of another type"}}) {
        start();
        const Process wrong{publisher(bytes, hash, 1000)};
        ASSERT_TRUE(mirror_->prints(reason));
        stop_and_count();
        EXPECT_GT(stats()["topics"]["outside"]["refused"], 0);
        EXPECT_EQ(stats()["tasks"]["watch"]["runs"], 0);
    }
}

TEST_F(SurvivorLive, AnExternalRouDiThatIsKilled) {
    if (run({"iox-roudi", "--version"}).status == 127) GTEST_SKIP() << "iox-roudi is not installed";
    ASSERT_THAT(run({build_folder() / "bin/executor-gen", "check", system_, "--roudi", folder_ / "roudi.toml"}),
                ends_with(0));
    std::optional<Process> roudi{std::in_place, Arguments{"iox-roudi", "-c", folder_ / "roudi.toml", "-m", "off"}};
    ASSERT_TRUE(roudi->prints("RouDi is ready"));
    start();
    EXPECT_THAT(run({build_folder() / "bin/executor-ctl", "top", "-n", "1"}), ends_with(0, "mirror has run"));
    roudi.reset();
    EXPECT_THAT(stop_and_count().output, HasSubstr("joined the running RouDi"));
}

TEST_F(SurvivorLive, AnotherUserCanWriteToItsMemoryOnlyThroughItsGroup) {
    if (::geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
    const auto can_write = [](const char* path, gid_t group) {
        return run({"test", "-w", path}, [group] {
                   if (::setgroups(0, nullptr) != 0 || ::setgid(group) != 0 || ::setuid(65534) != 0) ::_exit(0);
               }).status == 0;
    };
    for (const bool has_group : {false, true}) {
        start({}, {"env", has_group ? "MIRROR_GROUP=root" : "MIRROR_GROUP="});
        for (const char* path : {"/dev/shm/iceoryx_mgmt", "/dev/shm/root", "/tmp/roudi"}) {
            EXPECT_EQ(can_write(path, 0), has_group) << path;
            EXPECT_FALSE(can_write(path, 65534)) << path;
        }
        stop_and_count();
    }
    EXPECT_THAT(run(joined({"env", "MIRROR_GROUP=no-such-group"}, live(requests(1s, 0s)))),
                ends_with(1, "groupadd no-such-group"));
}

}  // namespace
}  // namespace executor::test
