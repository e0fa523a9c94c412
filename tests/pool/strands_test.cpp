#include <gtest/gtest.h>

#include <thread>

#include "src/pool/strands.hpp"
#include "src/rt/loop.hpp"
#include "tests/support/process.hpp"

namespace executor::pool {
namespace {

using test::eventually;
using test::must;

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
    ThreadPool pool{{.threads = 3, .capacity = 1}};
    ASSERT_TRUE(pool.start());
    const auto timer = must(rt::Loop::create("timer"));
    Strands strands{pool, *timer};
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
    pool.close(false);
    pool.join();
}

TEST(Strands, KeepAPeriodAfterTheQueueWasFull) {
    struct Ticker final : IRunnable {
        Time step() noexcept override {
            ++steps;
            return monotonic_now() + std::chrono::milliseconds{2};
        }
        std::atomic<int> steps{0};
    } ticker;
    std::atomic<bool> held{true};
    ThreadPool pool{{.threads = 1, .capacity = 1}};
    ASSERT_TRUE(pool.start());
    const auto timer = must(rt::Loop::create("timer"));
    Strands strands{pool, *timer};
    strands.host(ticker);
    for (int blockers = 0; blockers < 2;) {
        Job job = executor::detail::plain_job([&] { held.wait(true); });
        blockers += pool.try_post(job) == ExecutorErrorCode::Ok ? 1 : 0;
    }
    // A refusal leaves a time at which to try again.
    IRunnable& timers = strands;
    EXPECT_TRUE(eventually([&] { return std::min(timers.step(), timers.step()) != never; }));
    EXPECT_EQ(ticker.steps, 0);
    timer->start(strands);
    held = false;
    held.notify_all();

    EXPECT_TRUE(eventually([&] { return ticker.steps > 10; }));
    timer->stop();
    pool.close(false);
    pool.join();
}

}  // namespace
}  // namespace executor::pool
