#include "src/dds/peer_clock.hpp"

#include <gtest/gtest.h>

namespace executor::dds {
namespace {

using namespace std::chrono_literals;

TEST(PeerClock, AgreesOnlyOnceADelayIsPlausible) {
    PeerClock clock{0ns};
    EXPECT_FALSE(clock.agrees(101ms, Time{}));
    EXPECT_TRUE(clock.agrees(100ms, Time{}));
    EXPECT_TRUE(clock.agrees(-1ms, Time{}));
    EXPECT_FALSE(clock.agrees(-2ms, Time{}));
    EXPECT_FALSE(PeerClock{20ms}.agrees(11ms, Time{}));
}

TEST(PeerClock, BelievesWhatIsSentAgainAfterAnOutageButNoLastingDelay) {
    PeerClock clock{0ns};
    ASSERT_TRUE(clock.agrees(1ms, Time{}));
    for (int i = 0; i < 10; ++i) EXPECT_TRUE(clock.agrees(5s, Time{5s + i * 1ms}));
    EXPECT_FALSE(clock.agrees(5s, Time{6s}));
    EXPECT_TRUE(clock.agrees(1ms, Time{7s}));
}

}  // namespace
}  // namespace executor::dds
