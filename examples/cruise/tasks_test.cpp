#include "tasks.hpp"

#include <gtest/gtest.h>

namespace acc {
namespace {

using Button = gen::vehicle::Driver::Button;

TEST(Tracker, TakesTheNearestTrackInTheLaneOfEachRadar) {
    gen::far::Tester<Tracker> far;
    gen::near::Tester<Tracker> near;
    const std::array<gen::long_range::Track0, 4> tracks{{{.distance = 40, .valid = true},
                                                         {.distance = 5, .valid = true},
                                                         {.distance = 3, .lateral = 3.5, .valid = true}}};
    far.tracks.set(tracks);
    near.tracks.set(tracks);
    far.run();
    near.run();

    EXPECT_EQ(far.lead.written()->distance, 40);
    EXPECT_EQ(near.lead.written()->distance, 5);
}

TEST(Fusion, HasNoLeadWithOneRadarGone) {
    gen::fuse::Tester<Fusion> fuse;
    fuse.far_lead.set({.is_present = 1, .distance = 30, .closing_speed = 0});
    fuse.run();
    EXPECT_TRUE(fuse.lead.is_invalid());

    fuse.near_lead.set({});
    fuse.run();
    EXPECT_EQ(fuse.lead.written()->distance, 30);
}

TEST(EmergencyBrake, BrakesBelowItsTimeToCollisionAndEndsTheCruising) {
    gen::brake::Tester<EmergencyBrake> brake;
    brake.mode = Mode::cruising;
    brake.lead.set({.is_present = 1, .distance = 15, .closing_speed = 10});
    brake.run();
    EXPECT_TRUE(brake.request.is_silenced());

    brake.parameters.ttc = 2;
    brake.run();
    EXPECT_NEAR(brake.request.sent().value().deceleration, 8, 0.05);
    EXPECT_EQ(brake.mode, Mode::ready);
}

TEST(Follower, FollowsItsGainCurveAndSlowsForALead) {
    gen::follow::Tester<Follower> follow;
    follow.settings.set({.set_speed = 88.6, .time_gap = 1.8});
    follow.speed.set({.speed = 85});
    follow.lead.set({});
    follow.run();
    EXPECT_NEAR(follow.request.sent().value().accel, 0.4, 0.01);

    follow.lead.set({.is_present = 1, .distance = 30, .closing_speed = 3});
    follow.run();
    EXPECT_LT(follow.request.sent().value().accel, -2);

    follow.speed.invalidate();
    follow.run();
    EXPECT_EQ(follow.mode, Mode::fault);
}

TEST(Supervisor, GoesOnFromTheStoredGapOnceForEachPress) {
    gen::supervise::Tester<Supervisor> supervise;
    supervise.last_settings.set({.set_speed = 100, .time_gap = 1});
    supervise.driver.set({.button = Button::gap});
    supervise.run();
    EXPECT_DOUBLE_EQ(supervise.settings.written()->time_gap, 1.4);

    supervise.last_settings.set(*supervise.settings.written());
    supervise.run();
    EXPECT_DOUBLE_EQ(supervise.settings.written()->time_gap, 1.4);
}

}  // namespace
}  // namespace acc
