#include <csignal>

#include "tests/hil/mirror.hpp"

namespace executor::test {
namespace {

std::vector<std::string> ctl(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), build_folder() / "bin/executor-ctl");
    return arguments;
}

TEST_F(MirrorLive, TopAndEchoShowARunningSystemAndEndWithIt) {
    EXPECT_THAT(run(ctl({"top"})), ends_with(1, "no system is running", "hint"));
    Process system{live(drive({"set: {bus.Request.Value: 7}", "wait: 120s"}))};
    ASSERT_TRUE(system.prints("is running"));

    const Finished top = run(ctl({"top", "--json", "-n", "1"}));
    ASSERT_THAT(top, ends_with(0));
    const auto view = nlohmann::json::parse(top.output);
    EXPECT_EQ(view["channels"]["bus"]["state"], "active");
    EXPECT_GT(view["channels"]["bus"]["load"], 0);
    EXPECT_GT(view["tasks"]["answer"]["delay"]["count"], 0);
    EXPECT_GT(view["topics"]["reading"]["free_chunks"], 0);
    EXPECT_THAT(run(ctl({"top", "mirror", "-n", "1"})),
                ends_with(0, "mirror has run", "can0", "delay p50", "fallbacks", "1 MiB"));
    EXPECT_THAT(run(ctl({"top", "miror"})), ends_with(1, "did you mean 'mirror'?"));

    EXPECT_THAT(run(ctl({"echo", "reading", "-n", "10"})),
                ends_with(0, " Hz  {of: [{value: 7}, {value: ",
                          "}], level: 0.5, trend: [-1, 2, 0, 0, 0, 0, 0, 0, ... 2 more]}"));
    const auto sample = nlohmann::json::parse(run(ctl({"echo", "reading", "--json", "-n", "1"})).output);
    EXPECT_EQ(sample["value"]["of"][0]["value"], 7);
    EXPECT_EQ(sample["value"]["trend"].size(), 10U);
    EXPECT_THAT(run(ctl({"echo", "readin"})), ends_with(1, "did you mean 'reading'?"));

    Process watching{ctl({"top"})};
    ASSERT_TRUE(watching.prints("mirror has run"));
    system.signal(SIGINT);
    EXPECT_THAT(system.wait(), ends_with(0));
    EXPECT_THAT(watching.wait(), ends_with(0));
}

TEST_F(MirrorLive, KilledViewersUseUpNoChunks) {
    Process system{live(drive({"wait: 120s"}))};
    ASSERT_TRUE(system.prints("is running"));
    for (int kills = 0; kills < 9; ++kills) ASSERT_TRUE(Process{ctl({"echo", "reading"})}.prints(" Hz "));
    system.signal(SIGINT);
    EXPECT_THAT(system.wait(), ends_with(0));
}

TEST_F(MirrorLive, TopSeesASystemWithNoTopicsIfItExports) {
    const std::string log = folder_.write("a.log", "(1.000000) can0 0B4#00\n(120.000000) can0 0B4#00\n");
    const Process system{
        {build_folder() / "examples/gateway", "--replay", log, "--speed", "1", "--best-effort", "--export"}};
    ASSERT_TRUE(system.prints("is running"));
    EXPECT_THAT(run(ctl({"top", "-n", "1"})), ends_with(0, "forwarded/s"));
}

}  // namespace
}  // namespace executor::test
