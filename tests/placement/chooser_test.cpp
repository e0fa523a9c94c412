// The policy, on made-up times.
#include "src/placement/chooser.hpp"

#include <gmock/gmock.h>

#include "src/placement/site.hpp"

namespace executor::placement {
namespace {

using namespace std::chrono_literals;

Bid bid_of(std::size_t form, double watts, Standing standing = Standing::ready) {
    Bid bid{};
    bid.form = form;
    bid.watts = watts;
    bid.standing = standing;
    return bid;
}

/// Two places with a form each, which take the times that the test sets.
class Choosing : public testing::Test {
protected:
    Chooser::Choice run_one() {
        const Chooser::Choice choice = chooser_.choose(bids_, weights_);
        times_[choice.place] < 0ns ? chooser_.on_failure(choice.place)
                                   : chooser_.on_success(choice.place, times_[choice.place]);
        return choice;
    }

    /// How many of that many jobs go to place 1.
    int runs_on_second(int jobs) {
        int runs = 0;
        for (int job = 0; job < jobs; ++job) runs += static_cast<int>(run_one().place);
        return runs;
    }

    /// The next choice that is no trial.
    std::pair<std::size_t, PlacementReason> settled() {
        Chooser::Choice choice = run_one();
        while (choice.reason == PlacementReason::Trial) choice = run_one();
        return {choice.place, choice.reason};
    }

    Chooser chooser_{std::vector<std::size_t>{0, 1}};
    std::array<Bid, 2> bids_{bid_of(0, 10), bid_of(1, 300)};
    std::array<Duration, 2> times_{100us, 200us};  // negative: it fails
    Weights weights_;
};

TEST_F(Choosing, TriesEachThriceAndThenSpendsUnderOnePercentOnASlowRival) {
    times_ = {100us, 10ms};
    EXPECT_EQ(runs_on_second(6), 3);
    runs_on_second(100'000);

    const int trials = runs_on_second(200'000);
    EXPECT_GT(trials, 0);
    EXPECT_LT(trials * times_[1], 200'000 * times_[0] / 100);
}

TEST_F(Choosing, MovesForALastingChangeAndComesBackWhenItPasses) {
    runs_on_second(10);
    times_[0] = 5ms;
    EXPECT_EQ(runs_on_second(1), 0);
    times_[0] = 100us;
    EXPECT_EQ(settled().first, 0U) << "one slow run moved it";

    times_[0] = 1ms;
    runs_on_second(7);
    EXPECT_EQ(settled().first, 1U);
    times_[0] = 100us;
    runs_on_second(100);
    EXPECT_EQ(settled().first, 0U);
}

TEST_F(Choosing, CountsQueueAndMovesAndStaysForASmallGain) {
    EXPECT_EQ(settled(), std::pair(std::size_t{0}, PlacementReason::Cheapest));
    bids_[0].queue = 110us;
    EXPECT_EQ(settled(), std::pair(std::size_t{0}, PlacementReason::Hysteresis));
    bids_[0].queue = 150us;
    bids_[1].move = bids_[1].full_move = 60us;
    EXPECT_EQ(settled(), std::pair(std::size_t{0}, PlacementReason::Cheapest));
    bids_[1].move = 0us;
    EXPECT_EQ(settled(), std::pair(std::size_t{1}, PlacementReason::Cheapest));
    bids_[0].queue = 90us;
    EXPECT_EQ(settled(), std::pair(std::size_t{1}, PlacementReason::Hysteresis));
}

TEST_F(Choosing, MovesAJobUnderTenMicrosecondsOnlyWhenItsPlaceFails) {
    times_ = {9us, 12us};
    runs_on_second(7);
    bids_[0].queue = 1ms;
    EXPECT_EQ(runs_on_second(10'000), 0);
    EXPECT_EQ(run_one().reason, PlacementReason::TooShort);

    bids_[0].standing = Standing::lost;
    EXPECT_EQ(runs_on_second(1), 1);
    bids_[1].standing = Standing::stopped;
    EXPECT_EQ(chooser_.choose(bids_, weights_).place, Chooser::nowhere);
}

TEST_F(Choosing, WeighsEnergyAgainstLatency) {
    times_ = {200us, 100us};  // 2 mJ and 30 mJ
    weights_.beta = 0.001;
    EXPECT_EQ(settled().first, 1U);
    weights_.beta = 0.01;
    EXPECT_EQ(settled().first, 0U);
    EXPECT_DOUBLE_EQ(bids_[0].cost, 200e-6 + 0.01 * 2e-3);
}

TEST_F(Choosing, SendsEverFewerJobsToAFailingPlaceAndTakesItBack) {
    times_ = {200us, 100us};
    runs_on_second(10);
    times_[1] = -1ns;
    EXPECT_THAT(runs_on_second(10'000), testing::AllOf(testing::Gt(2), testing::Lt(12)));
    times_[1] = 100us;
    runs_on_second(20'000);
    EXPECT_EQ(settled().first, 1U);
}

TEST(Chooser, PricesEqualDevicesAlikeAndAveragesJobsThatEndInBursts) {
    Chooser chooser{std::vector<std::size_t>{0, 0, 2}};
    std::array<Bid, 3> bids{bid_of(0, 0), bid_of(0, 0, Standing::stopped), bid_of(0, 0, Standing::stopped)};
    for (int job = 0; job < 100; ++job)
        chooser.on_success(chooser.choose(bids, {}).place, job % 4 == 0 ? 4ms : 0ms, true);

    EXPECT_EQ(chooser.runs(0).typical(), 1ms);
    EXPECT_EQ(chooser.runs(1).typical(), 1ms);
    EXPECT_FALSE(chooser.runs(2).is_known());
}

TEST(Backlog, PricesPlacedJobsAndStrangersAndGrowsWhileTheDeviceHangs) {
    Backlog backlog;
    const Time start{1s};
    Backlog::Entry first;
    Backlog::Entry second;
    backlog.add(first, {0, 1}, start, 1ms);
    backlog.on_submitted(first, start);
    backlog.add(second, {3, 1}, start, 1ms);

    EXPECT_EQ(backlog.wait({2, 1}, start + 400us, 0us), 1600us);
    EXPECT_EQ(backlog.wait({2, 1}, start + 50ms, 0us), 50ms);
    EXPECT_EQ(backlog.wait({2, 4}, start, 0us), 0us);
    backlog.on_waited(second, 7ms);  // behind the first, and two strangers
    backlog.remove(first, start);
    backlog.remove(second, start);
    EXPECT_EQ(backlog.wait({5, 1}, start, 0us), 15ms);
    EXPECT_EQ(backlog.wait({4, 1}, start, 9ms), 12ms);
    EXPECT_EQ(backlog.wait({100, 1}, start, 9ms), 900ms) << "two say little about a hundred";
}

}  // namespace
}  // namespace executor::placement
