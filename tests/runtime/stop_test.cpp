#include <random>

#include "src/support/text.hpp"
#include "tests/runtime/testbed.hpp"
#include "tests/support/threads.hpp"

namespace executor::runtime {
namespace {

// run() fails unless the system's audit finds every sample delivered or counted. tools/soak asks for 1,000.
TEST_F(TestbedLive, StopsCleanlyAtRandomInstants) {
    const char* const asked = std::getenv("EXECUTOR_STOPS");  // NOLINT(*-mt-unsafe)
    command_every(200us, 1000);
    const KeptInProcess tables{options_.config};  // starting RouDi would take most of the time
    must(options_.set_parameter("capture.probe=true"));
    std::minstd_rand random{7};
    for (int stops = parse_number<int>(asked != nullptr ? asked : "").value_or(40); stops > 0; --stops) {
        options_.duration = 1us * (random() % 10'000 + 1);
        const Stats stats = run();
        ASSERT_EQ(values<Echo>().back(), 9999U) << format_duration(*options_.duration);
        ASSERT_EQ(test::read_frames(options_.record_sent).size(), stats.channels[0].sent);
    }
}

TEST_F(TestbedLive, TheWatchdogNamesAFrozenPublishingThread) {
    command_at({0s, 60s});
    std::atomic<int> news = 0;
    const auto system = must(System::create(options_, [&](const std::string& line) {
        if (line ==
            (news == 0 ? "watchdog: the publishing thread is stuck" : "watchdog: the publishing thread runs again"))
            ++news;
    }));
    std::optional<test::FrozenThread> frozen{std::in_place, "export"};
    const auto outcome = system->run([&] {
        if (news == 1) frozen.reset();
        return news == 2;
    });
    EXPECT_EQ(news, 2);
    EXPECT_GE(outcome.stats.watchdog_alarms, 1U);
}

}  // namespace
}  // namespace executor::runtime
