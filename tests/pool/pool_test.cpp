#include <gtest/gtest.h>

#include <thread>

#include "src/pool/strands.hpp"
#include "src/rt/loop.hpp"
#include "tests/support/process.hpp"

namespace executor::pool {
namespace {

using test::eventually;
using test::must;

struct Tally {
    Job job() {
        return {[](void* self) noexcept {
                    auto& tally = *static_cast<Tally*>(self);
                    ++tally.begun;
                    while (tally.held) std::this_thread::yield();
                },
                this};
    }
    std::atomic<int> begun{0};
    std::atomic<bool> held{false};
};

TEST(ThreadPool, RefusesAndCountsWhatDoesNotFit) {
    Tally tally;
    tally.held = true;
    const auto pool = must(ThreadPool::create(1, 3));
    ASSERT_TRUE(pool->try_post(tally.job()));
    ASSERT_TRUE(eventually([&] { return tally.begun == 1; }));

    int accepted = 0;
    for (int i = 0; i < 5; ++i) accepted += pool->try_post(tally.job()) ? 1 : 0;
    tally.held = false;

    EXPECT_EQ(accepted, 3);
    EXPECT_EQ(pool->refused(), 2U);
    EXPECT_TRUE(eventually([&] { return tally.begun == 4; }));
}

TEST(ThreadPool, RunsEveryAcceptedJobOfManyProducers) {
    Tally tally;
    const auto pool = must(ThreadPool::create(3, 16));
    {
        std::vector<std::jthread> producers(4);
        for (auto& producer : producers) {
            producer = std::jthread{[&] {
                for (int i = 0; i < 10'000; ++i) {
                    while (!pool->try_post(tally.job())) std::this_thread::yield();
                }
            }};
        }
    }
    EXPECT_TRUE(eventually([&] { return tally.begun == 40'000; }));
}

struct Follower final : IRunnable {
    Time step() noexcept override {
        if (inside.exchange(true)) overlapped = true;
        answered = asked.load();
        inside = false;
        return never;
    }
    std::atomic<int> asked{0};
    std::atomic<int> answered{0};
    std::atomic<bool> inside{false};
    std::atomic<bool> overlapped{false};
};

TEST(Strands, AnswerTheLastWakeUpWithoutOverlapEvenOnAFullPool) {
    std::array<Follower, 4> followers;
    const auto pool = must(ThreadPool::create(3, 1));
    const auto timer = must(rt::Loop::create("timer"));
    Strands strands{*pool, *timer};
    std::vector<std::jthread> wakers;
    std::array<IWaker*, 4> hosted{};
    for (std::size_t i = 0; i < hosted.size(); ++i) hosted.at(i) = &strands.host(followers.at(i));
    timer->start(strands);
    for (std::size_t i = 0; i < hosted.size(); ++i) {
        wakers.emplace_back([&, i] {
            for (int round = 0; round < 20'000; ++round) {
                ++followers.at(i).asked;
                hosted.at(i)->wake();
            }
        });
    }
    wakers.clear();

    for (const Follower& follower : followers) {
        EXPECT_TRUE(eventually([&] { return follower.answered == 20'000; }));
        EXPECT_FALSE(follower.overlapped);
    }
    timer->stop();
    pool->stop();
}

}  // namespace
}  // namespace executor::pool
