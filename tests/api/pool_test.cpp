#include <array>
#include <fstream>
#include <memory>
#include <numeric>

#include "tests/api/api.hpp"
#include "tests/support/threads.hpp"

namespace executor::test {
namespace {

using testing::ElementsAre;

class Pool : public testing::Test {
protected:
    void start(const ExecutorConfig& config) {
        ASSERT_TRUE(executor_.initialize(config));
        executor_.set_failure_callback(failures_.callback());
    }

    /// One worker, which is held up.
    void start_blocked(ExecutorConfig config = {}) {
        config.max_threads = 1;
        start(config);
        blocker_ = executor_.submit(gate_.task());
        ASSERT_TRUE(gate_.is_reached());
    }

    [[nodiscard]] AsyncExecutorStatus status() const { return executor_.get_async_executor_status(); }

    Failures failures_;
    Journal<int> order_;
    std::atomic<int> count_{0};
    Executor executor_;
    Gate gate_;
    std::future<void> blocker_;
};

TEST_F(Pool, StartsOnFirstUseAndTakesEveryKindOfCall) {
    EXPECT_FALSE(status().is_running);
    int target = 0;
    const std::array<char, 4096> large{'x'};

    EXPECT_EQ(executor_.submit([](int a, int b) { return a + b; }, 2, 3).get(), 5);
    EXPECT_EQ(*executor_.submit([](std::unique_ptr<int> p) { return p; }, std::make_unique<int>(7)).get(), 7);
    EXPECT_EQ(executor_.submit(&std::string::size, std::string{"four"}).get(), 4U);
    EXPECT_EQ(&executor_.submit([](int& own) -> int& { return own; }, std::ref(target)).get(), &target);
    EXPECT_EQ(executor_.submit([](int& copy) { return ++copy; }, target).get(), 1);
    EXPECT_EQ(executor_.submit([large] { return large[0]; }).get(), 'x');

    EXPECT_EQ(status().completed_tasks, 6U);
    EXPECT_GT(status().avg_task_time_ms, 0);
    EXPECT_EQ(executor_.initialize_ex({}).error_code, Code::AlreadyRunning);
}

TEST_F(Pool, RefusesABadConfigurationWithItsReason) {
    EXPECT_EQ(executor_.initialize_ex({.min_threads = 3, .max_threads = 2}).error_code, Code::InvalidArgument);
    EXPECT_EQ(executor_.initialize_ex({.queue_capacity = 0}).error_code, Code::InvalidQueueSize);
    EXPECT_EQ(executor_.initialize_ex({.thread_priority = 100}).error_code, Code::InvalidArgument);
    EXPECT_EQ(executor_.initialize_ex({.cpu_affinity = {1000}}).error_code, Code::AffinityRefused);
    start({.max_threads = 3});
    EXPECT_EQ(status().thread_count, 3U);
    EXPECT_EQ(code_of(executor_.submit_priority(4, [] {})), Code::InvalidArgument);
}

TEST_F(Pool, GivesAnExceptionToTheFutureAndTheCallback) {
    start({});
    EXPECT_THAT([&] { executor_.submit([] { throw std::runtime_error{"first"}; }).get(); }, throws("first"));
    ASSERT_TRUE(executor_.post([] { throw 2; }));
    executor_.wait_for_completion();

    EXPECT_THAT(failures_.entries(), ElementsAre(failure(FailureKind::TaskException, "first"),
                                                 failure(FailureKind::TaskException, "unknown")));
    EXPECT_EQ(status().failed_tasks, 2U);
    EXPECT_EQ(status().completed_tasks, 0U);
}

TEST_F(Pool, RefusesAtOnceAndCountsWhenFull) {
    start_blocked({.queue_capacity = 3});
    auto futures = executor_.submit_batch(std::vector<std::function<int()>>(4, [] { return 1; }));

    ASSERT_TRUE(is_ready(futures[3]));
    EXPECT_EQ(code_of(std::move(futures[3])), Code::QueueFull);
    EXPECT_EQ(code_of(executor_.submit_priority(3, [] {})), Code::QueueFull);
    EXPECT_EQ(code_of(executor_.submit_blocking(5, [] {})), Code::QueueFull);
    EXPECT_FALSE(executor_.post([] {}));
    EXPECT_EQ(status().rejected_tasks, 4U);
    EXPECT_EQ(status().queue_size, 3U);
    EXPECT_EQ(status().active_tasks, 1U);
    EXPECT_THAT(failures_.entries(), testing::Each(failure(FailureKind::SubmitRejected, "is full")));

    auto patient =
        std::async(std::launch::async, [&] { return executor_.submit_blocking(INT64_MAX, [] { return 2; }).get(); });
    gate_.open();
    EXPECT_EQ(futures[0].get() + futures[1].get() + futures[2].get() + patient.get(), 5);
}

TEST_F(Pool, RunsTheHighestPriorityFirstAndEqualOnesInOrder) {
    start_blocked();
    for (const int task : {0, 10, 11, 20, 1, 30, 21, 31})
        executor_.submit_priority(task / 10, [this, task] { order_.add(task); });
    gate_.open();
    executor_.wait_for_completion();
    EXPECT_THAT(order_.entries(), ElementsAre(30, 31, 20, 21, 10, 11, 0, 1));
}

TEST_F(Pool, LetsACriticalTaskOvertakeAWorkersOwn) {
    start({.max_threads = 1});
    executor_.submit([this] {
        for (const int task : {1, 2}) executor_.submit([this, task] { order_.add(task); });
        executor_.submit_priority(3, [this] { order_.add(3); });
    });
    executor_.wait_for_completion();
    EXPECT_THAT(order_.entries(), ElementsAre(3, 1, 2));
}

TEST_F(Pool, StealsTheChildrenOfABusyWorker) {
    start({.max_threads = 2});
    const auto parent = [this] {
        auto children = executor_.submit_batch(std::vector(400, [] { return 1; }));  // more than its own ring holds
        return std::accumulate(children.begin(), children.end(), 0,
                               [](int sum, auto& child) { return sum + child.get(); });
    };
    EXPECT_EQ(executor_.submit(parent).get(), 400);
    EXPECT_GT(status().stolen_tasks, 0U);
}

TEST_F(Pool, StealsAChildWhileOtherWorkKeepsComing) {
    start({.max_threads = 2});
    std::atomic<bool> child_ran{false};
    // Two of these keep a worker's own ring filled.
    const std::function<void()> again = [&] {
        if (!child_ran) executor_.submit(again);
    };
    executor_.submit([&, hold = gate_.task()] {
        hold();
        executor_.submit([&] { child_ran = true; }).get();
    });
    ASSERT_TRUE(gate_.is_reached());
    executor_.submit_batch(std::vector{again, again});
    gate_.open();
    EXPECT_TRUE(eventually([&] { return child_ran.load(); }));
    child_ran = true;
    executor_.shutdown();
}

TEST_F(Pool, LetsTheCallbackWaitAndShutDown) {
    start({.max_threads = 1, .task_timeout_ms = 200});
    executor_.set_failure_callback([this](const ExecutorFailureEvent& event) {
        if (event.message.find("in the queue") == std::string::npos) return;
        executor_.wait_for_completion();
        executor_.shutdown();
    });
    executor_.submit(gate_.task());
    ASSERT_TRUE(gate_.is_reached());
    EXPECT_EQ(code_of(executor_.submit([] {})), Code::TimedOut);
    EXPECT_FALSE(status().is_running);
}

TEST_F(Pool, ExpiresAQueuedTaskAndOnlyReportsARunningOne) {
    start({.max_threads = 1, .task_timeout_ms = 200});
    blocker_ = executor_.submit(gate_.task());
    ASSERT_TRUE(gate_.is_reached());

    EXPECT_EQ(code_of(executor_.submit([this] { ++count_; })), Code::TimedOut);
    EXPECT_TRUE(eventually([&] { return status().timed_out_tasks == 2; }));
    gate_.open();

    EXPECT_EQ(code_of(std::move(blocker_)), Code::Ok);
    executor_.shutdown();
    EXPECT_EQ(count_, 0);
    EXPECT_THAT(failures_.entries(), testing::UnorderedElementsAre(failure(FailureKind::TaskTimeout, "in the queue"),
                                                                   failure(FailureKind::TaskTimeout, "has run for")));
}

TEST_F(Pool, RunsDelayedTasksByTheirTimesAndNeverEarly) {
    start({.max_threads = 1});
    const auto began = std::chrono::steady_clock::now();
    auto far = executor_.submit_delayed(INT64_MAX, [] {});
    auto near = executor_.submit_delayed(30, [] { return std::chrono::steady_clock::now(); });

    EXPECT_GE(near.get() - began, 30ms);
    EXPECT_EQ(executor_
                  .submit_delayed(
                      -5, [](int value) { return value; }, 3)
                  .get(),
              3);
    executor_.shutdown();
    EXPECT_EQ(code_of(std::move(far)), Code::Stopped);
}

TEST_F(Pool, KeepsADelayedTaskThatFindsTheQueueFullAndBoundsTheRest) {
    start_blocked({.queue_capacity = 1});
    ASSERT_TRUE(executor_.post([] {}));
    auto kept = executor_.submit_delayed(1, [] {});
    std::this_thread::sleep_for(10ms);

    EXPECT_EQ(code_of(executor_.submit_delayed(1, [] {})), Code::QueueFull);
    EXPECT_EQ(executor_.submit_periodic(1, [] {}), "");
    gate_.open();
    EXPECT_EQ(code_of(std::move(kept)), Code::Ok);
}

TEST_F(Pool, AccountsForEveryReleaseOfAPeriodicTaskWithoutDriftOrOverlap) {
    start({.max_threads = 3});
    const auto now = std::chrono::steady_clock::now;
    std::atomic<bool> inside{false};
    const auto before = now();
    const std::string id = executor_.submit_periodic(2, [&] {
        EXPECT_FALSE(inside.exchange(true));
        std::this_thread::sleep_for(++count_ % 4 == 0 ? 5ms : 1ms);
        inside = false;
    });
    const auto after = now();
    ASSERT_TRUE(eventually([&] { return count_ >= 100; }));
    const auto seen_at = now();
    const int seen = count_;
    // The third run from here is released after `seen_at`, so everything before that is counted.
    ASSERT_TRUE(eventually([&] { return count_ >= seen + 3; }));
    EXPECT_TRUE(executor_.cancel_task(id));
    executor_.wait_for_completion();

    const auto releases = count_ + static_cast<int>(status().skipped_periods);
    EXPECT_GE(releases, (seen_at - after) / 2ms);
    EXPECT_LE(releases, (now() - before) / 2ms);
    EXPECT_GT(status().skipped_periods, 0U);
    EXPECT_EQ(executor_.cancel_task_ex(id).error_code, Code::NotFound);
    EXPECT_THAT([&] { executor_.submit_periodic(0, [] {}); }, throws("period"));
}

TEST_F(Pool, LetsAPeriodicTaskThrowAndCancelItself) {
    start({});
    std::promise<std::string> id;
    auto capture = std::make_shared<int>();
    const std::weak_ptr<int> watched = capture;
    id.set_value(executor_.submit_periodic(1, [this, own = id.get_future(), kept = std::move(capture)]() mutable {
        if (++count_ < 3) throw std::runtime_error{"again"};
        executor_.cancel_task(own.get());
    }));

    EXPECT_TRUE(eventually([&] { return watched.expired(); }));
    EXPECT_EQ(count_, 3);
    EXPECT_EQ(failures_.entries().size(), 2U);
}

TEST_F(Pool, FinishesTheQueueAtShutdownAndCanStartAgain) {
    start_blocked();
    auto queued = executor_.submit([] {});
    const std::jthread stopper{[this] { executor_.shutdown(); }};
    EXPECT_TRUE(eventually([&] { return !status().is_running; }));
    EXPECT_EQ(code_of(executor_.submit([] {})), Code::Stopped);
    gate_.open();
    EXPECT_EQ(code_of(std::move(queued)), Code::Ok);

    start({});
    EXPECT_EQ(code_of(executor_.submit([] {})), Code::Ok);
}

TEST_F(Pool, DiscardsTheQueueThatARunningTaskWaitsFor) {
    start({.max_threads = 1});
    auto parent = executor_.submit([this] { return code_of(executor_.submit([] {})); });
    ASSERT_TRUE(eventually([&] { return status().active_tasks == 1 && status().queue_size == 1; }));
    executor_.shutdown(false);
    EXPECT_EQ(parent.get(), Code::Stopped);
}

TEST_F(Pool, StaysStoppedIfItWasShutDownBeforeItsFirstUse) {
    executor_.shutdown();
    EXPECT_EQ(code_of(executor_.submit([] {})), Code::Stopped);
    EXPECT_EQ(code_of(executor_.submit_delayed(1, [] {})), Code::Stopped);
}

TEST_F(Pool, LetsATaskWaitForTheOthersAndShutDown) {
    start({.max_threads = 1});
    const auto task = [this] {
        for (int i = 0; i < 5; ++i) executor_.submit([this] { ++count_; });
        executor_.wait_for_completion();
        const int seen = count_;
        auto late = executor_.submit([] {});
        executor_.shutdown(false);
        return std::pair{seen, code_of(std::move(late))};
    };
    EXPECT_EQ(executor_.submit(task).get(), std::pair(5, Code::Stopped));
}

TEST_F(Pool, LetsATaskDestroyItsOwnExecutor) {
    auto own = std::make_unique<Executor>();
    ASSERT_TRUE(own->initialize({.max_threads = 1}));
    own->submit(gate_.task());
    auto destroyer = own->submit([&own] { own.reset(); });
    auto later = own->submit([] {});
    gate_.open();
    EXPECT_EQ(code_of(std::move(destroyer)), Code::Ok);
    EXPECT_EQ(code_of(std::move(later)), Code::Ok);
}

TEST_F(Pool, SleepsWhenIdle) {
    start({.max_threads = 1, .task_timeout_ms = 5000});
    executor_.submit_delayed(1, [] {}).get();
    const auto activity = [] {
        std::string text;
        for (const char* name : {"pool-0", "pool-timers", "pool-watchdog"}) {
            std::ifstream file{"/proc/self/task/" + std::to_string(thread_named(name)) + "/status"};
            for (std::string line; std::getline(file, line);) {
                if (line.starts_with("State") || line.find("ctxt") != std::string::npos) text += line;
            }
        }
        return text;
    };
    EXPECT_TRUE(eventually([&] {
        const std::string before = activity();
        std::this_thread::sleep_for(200ms);
        return before.find("running") == std::string::npos && activity() == before;
    }));
}

TEST_F(Pool, MeasuresNoTimeWithMonitoringOff) {
    start({.enable_monitoring = false});
    executor_.submit([] { std::this_thread::sleep_for(1ms); }).get();
    EXPECT_EQ(status().avg_task_time_ms, 0);
    executor_.enable_monitoring(true);
    executor_.submit([] { std::this_thread::sleep_for(1ms); }).get();
    EXPECT_GE(status().avg_task_time_ms, 1);
    EXPECT_EQ(status().completed_tasks, 2U);
}

TEST(PoolStress, NeverRefusesBelowItsCapacityAndLosesNoWakeUp) {
    Executor executor;
    ASSERT_TRUE(executor.initialize({.max_threads = 3, .queue_capacity = 6}));
    on_threads(6, [&](int producer) {
        for (int i = 0; i < 5000; ++i) ASSERT_EQ(executor.submit_priority(producer % 4, [i] { return i; }).get(), i);
    });
    EXPECT_EQ(executor.get_async_executor_status().completed_tasks, 30'000U);
}

std::future<void> submit_in_some_way(Executor& executor, int producer, int number, const std::function<void()>& task) {
    if (producer == 0) return executor.submit_delayed(number % 2, task);
    return producer == 1 ? executor.submit_blocking(1000, task) : executor.submit_priority(number % 4, task);
}

void shut_down_in_some_way(Executor& executor, int round) {
    const auto stop = [&executor, round] { executor.shutdown(round % 2 == 0); };
    round % 4 < 2 ? stop() : static_cast<void>(executor.post(stop));
}

TEST(PoolStress, SetsEveryFutureWhenShutDownUnderLoad) {
    for (int round = 0; round < 48; ++round) {
        std::atomic<std::size_t> ran{0};
        std::atomic<std::size_t> succeeded{0};

        Executor executor;
        ASSERT_TRUE(executor.initialize({.max_threads = 3,
                                         .queue_capacity = 8,
                                         .task_timeout_ms = round % 3 == 0 ? 1 : 0,
                                         .enable_work_stealing = round % 5 != 0}));
        const auto task = [&] {
            if (++ran % 16 == 0) static_cast<void>(executor.post([] {}));
        };
        on_threads(6, [&](int producer) {
            std::vector<std::future<void>> futures;
            for (int i = 0; i < 100; ++i) {
                if (i % 10 == 0) executor.cancel_task(executor.submit_periodic(1, [] {}));
                futures.push_back(submit_in_some_way(executor, producer, i, task));
                if (producer > 3 && i == round * 2) shut_down_in_some_way(executor, round);
            }
            for (auto& future : futures) succeeded += static_cast<std::size_t>(code_of(std::move(future)) == Code::Ok);
        });
        executor.shutdown();
        ASSERT_EQ(succeeded, ran);
        ASSERT_EQ(executor.get_async_executor_status().queue_size, 0U);
    }
}

}  // namespace
}  // namespace executor::test
