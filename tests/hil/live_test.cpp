#include <fcntl.h>
#include <pty.h>
#include <utmp.h>

#include <csignal>

#include "src/support/unique_fd.hpp"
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

TEST_F(MirrorLive, TopFitsASmallTerminalScrollsAndQuitsAtQ) {
    const Process system{live(drive({"wait: 120s"}))};
    ASSERT_TRUE(system.prints("is running"));
    std::array<int, 2> ends{};
    winsize size{24, 80, 0, 0};
    ASSERT_EQ(::openpty(ends.data(), &ends[1], nullptr, nullptr, &size), 0);
    const UniqueFd keyboard{ends[0]};
    const UniqueFd terminal{ends[1]};
    ::fcntl(keyboard.get(), F_SETFL, O_NONBLOCK);
    Process top{ctl({"top"}), [&] { ::login_tty(terminal.get()); }};  // NOLINT(concurrency-mt-unsafe)
    std::string page;
    const auto shows = [&](const char* text) {
        return eventually([&] {
            std::array<char, 8192> bytes{};
            if (::read(keyboard.get(), bytes.data(), bytes.size() - 1) > 0) page += bytes.data();
            page.erase(0, page.rfind("\033[2J") + 1);
            return page.find(text) != std::string::npos;
        });
    };

    ASSERT_TRUE(shows("q quits")) << page;
    EXPECT_THAT(page, testing::AllOf(HasSubstr("mirror has run"), HasSubstr(" max\033[m"), HasSubstr("pool: ")));
    EXPECT_LT(std::ranges::count(page, '\n'), 24);
    size.ws_row = 10;
    ::ioctl(keyboard.get(), TIOCSWINSZ, &size);
    ASSERT_EQ(::write(keyboard.get(), "\033[B", 3), 3);
    EXPECT_TRUE(shows("lines 2 to 10 of")) << page;
    ASSERT_EQ(::write(keyboard.get(), "q", 1), 1);
    EXPECT_EQ(top.wait().status, 0);
    termios settings{};
    ::tcgetattr(terminal.get(), &settings);
    EXPECT_NE(settings.c_lflag & ECHO, 0U);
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
