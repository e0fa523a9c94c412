#include <gtest/gtest.h>

#include "tasks.hpp"

TEST(SpeedWatch, WarnsAboveItsLimit) {
    gen::watch::Tester<SpeedWatch> watch{{.limit = 50}};
    watch.speed.set({.speed = 60});
    watch.run();
    EXPECT_EQ(watch.overspeed.sent().value().state, gen::vehicle::Overspeed::State::too_fast);

    watch.speed.invalidate();
    watch.run();
    EXPECT_TRUE(watch.overspeed.is_invalid());
}
