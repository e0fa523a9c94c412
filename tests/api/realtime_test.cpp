#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "src/core/clock.hpp"
#include "tests/api/api.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/threads.hpp"

namespace executor::test {
namespace {

class Realtime : public testing::Test {
protected:
    void start(std::function<void()> callback, RealtimeThreadConfig config = {}) {
        config.cycle_period_ns = 1'000'000;
        config.cycle_callback = std::move(callback);
        executor_.set_failure_callback(failures_.callback());
        ASSERT_TRUE(executor_.register_realtime_task(name_, config));
        ASSERT_TRUE(executor_.start_realtime_task(name_));
    }

    [[nodiscard]] RealtimeExecutorStatus status() const { return executor_.get_realtime_executor_status(name_); }
    [[nodiscard]] bool reaches(std::int64_t cycles) const {
        return eventually([&] { return status().cycle_count >= cycles; });
    }

    const std::string name_ = "cycle";
    Failures failures_;
    std::atomic<int> count_{0};
    Journal<Time> times_;
    Executor executor_;
    Gate gate_;
};

TEST_F(Realtime, RefusesBadRegistrationsAndUnknownNames) {
    const RealtimeThreadConfig good{.cycle_period_ns = 1'000'000};
    EXPECT_EQ(executor_.register_realtime_task_ex("", good).error_code, Code::EmptyName);
    EXPECT_EQ(executor_.register_realtime_task_ex("a", {}).error_code, Code::InvalidArgument);
    EXPECT_EQ(executor_.register_realtime_task_ex("a", {.cycle_period_ns = 1, .thread_priority = 100}).error_code,
              Code::InvalidArgument);
    EXPECT_TRUE(executor_.register_realtime_task("a", good));
    EXPECT_EQ(executor_.register_realtime_task_ex("a", good).error_code, Code::DuplicateName);
    EXPECT_EQ(executor_.push_realtime_task_ex("a", [] {}).error_code, Code::Stopped);
    EXPECT_EQ(executor_.start_realtime_task_ex("b").error_code, Code::NotFound);
    EXPECT_EQ(executor_.push_realtime_task_ex("b", [] {}).error_code, Code::NotFound);
    EXPECT_FALSE(executor_.stop_realtime_task("b"));
    EXPECT_THAT([&] { static_cast<void>(executor_.get_realtime_executor_status("b")); },
                throws("no realtime task 'b'"));
}

TEST_F(Realtime, KeepsItsPhaseThroughAnOverrunAndCountsTheReleasesItSkipped) {
    start([this] {
        times_.add(monotonic_now());
        if (++count_ % 10 == 3) std::this_thread::sleep_for(3500us);
    });
    ASSERT_TRUE(reaches(50));
    executor_.stop_realtime_task(name_);
    const Time stopped = monotonic_now();

    const RealtimeExecutorStatus seen = status();
    const Time first{Duration{seen.first_release_ns}};
    const std::vector<Time> times = times_.entries();
    EXPECT_GE(seen.cycle_timeout_count, 5 * 3);
    EXPECT_GT(seen.cycle_count + seen.cycle_timeout_count, (times.back() - first) / 1ms);
    EXPECT_LE(seen.cycle_count + seen.cycle_timeout_count, (stopped - first) / 1ms + 1);
    EXPECT_GE(seen.max_cycle_time_ns, 3.5e6);
    // With no burst to catch up, the cycle after an overrun waits for the next release.
    EXPECT_GE(times[3] - first, 6ms);
}

TEST_F(Realtime, CountsAndReportsAnExceptionAndGoesOn) {
    start([this] {
        if (++count_ == 2) throw std::runtime_error{"bad cycle"};
    });
    ASSERT_TRUE(reaches(5));
    ASSERT_TRUE(executor_.push_realtime_task(name_, [] { throw std::runtime_error{"bad task"}; }));

    ASSERT_TRUE(eventually([&] { return failures_.entries().size() == 2; }));
    EXPECT_THAT(failures_.entries(), testing::ElementsAre(failure(FailureKind::TaskException, "bad cycle"),
                                                          failure(FailureKind::TaskException, "bad task")));
    EXPECT_EQ(status().exception_count, 2U);
    EXPECT_EQ(status().last_error_message, "bad task");
}

TEST_F(Realtime, RunsAPushedTaskOnItsThreadAndDestroysItOnAnother) {
    start({});
    std::promise<pid_t> ran_on;
    std::promise<pid_t> destroyed_on;
    std::shared_ptr<void> capture{nullptr, [&](void*) { destroyed_on.set_value(::gettid()); }};

    ASSERT_TRUE(executor_.push_realtime_task(name_, [&, kept = std::move(capture)] { ran_on.set_value(::gettid()); }));

    EXPECT_EQ(ran_on.get_future().get(), thread_named(name_));
    EXPECT_NE(destroyed_on.get_future().get(), thread_named(name_));
    executor_.shutdown();
}

TEST_F(Realtime, CountsTasksThatDoNotFitOrAreLeftAtAStop) {
    start(
        [this, hold = gate_.task()] {
            hold();
            executor_.stop_realtime_task(name_);
        },
        {.queue_capacity = 2});
    ASSERT_TRUE(gate_.is_reached());
    const auto capture = std::make_shared<int>();
    EXPECT_TRUE(executor_.push_realtime_task(name_, [this, capture] { ++count_; }));
    EXPECT_TRUE(executor_.push_realtime_task(name_, [this, capture] { ++count_; }));
    EXPECT_EQ(executor_.push_realtime_task_ex(name_, [] {}).error_code, Code::QueueFull);
    gate_.open();

    EXPECT_TRUE(eventually([&] { return status().dropped_task_count == 3 && capture.use_count() == 1; }));
    EXPECT_EQ(count_, 0);
    EXPECT_FALSE(status().is_running);
    ASSERT_TRUE(executor_.start_realtime_task(name_));
    EXPECT_TRUE(reaches(2));
}

TEST_F(Realtime, HasDestroyedItsTasksWhenAStopReturns) {
    start({});
    std::shared_ptr<void> capture{nullptr, [this](void*) {
                                      ++count_;
                                      std::this_thread::sleep_for(50ms);
                                      ++count_;
                                  }};
    ASSERT_TRUE(executor_.push_realtime_task(name_, [kept = std::move(capture)] {}));
    ASSERT_TRUE(eventually([&] { return count_ > 0; }));
    executor_.stop_realtime_task(name_);
    EXPECT_EQ(count_, 2);
}

TEST_F(Realtime, DoesNotPassItsCoreOnToAPoolThatItStarts) {
    start([this] { static_cast<void>(executor_.post([] {})); }, {.cpu_affinity = {::sched_getcpu()}});
    ASSERT_TRUE(reaches(1));
    const auto cores = [] {
        cpu_set_t usable{};
        ::sched_getaffinity(0, sizeof usable, &usable);
        return CPU_COUNT(&usable);
    };
    EXPECT_EQ(executor_.submit(cores).get(), cores());
    EXPECT_EQ(executor_.get_async_executor_status().thread_count, cores());
}

TEST_F(Realtime, DoesNotStartOnACoreThatIsRefused) {
    ASSERT_TRUE(executor_.register_realtime_task(
        name_, {.cycle_period_ns = 1000, .cpu_affinity = {0, 1000}, .cycle_callback = [this] { ++count_; }}));
    const ExecutorResult started = executor_.start_realtime_task_ex(name_);
    EXPECT_EQ(started.error_code, Code::AffinityRefused);
    EXPECT_THAT(started.message, testing::HasSubstr("no such core"));
    EXPECT_FALSE(status().is_running);
    EXPECT_EQ(count_, 0);
}

TEST(RealtimeDeathTest, DoesNotStartAtAPriorityThatIsRefused) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto without_rights = [] {
        const rlimit none{0, 0};
        ::setrlimit(RLIMIT_RTPRIO, &none);
        if (::getuid() == 0 && ::setuid(65534) != 0) ::_exit(2);
        Executor executor;
        executor.register_realtime_task("cycle", {.cycle_period_ns = 1'000'000, .thread_priority = 50});
        const ExecutorResult started = executor.start_realtime_task_ex("cycle");
        std::fputs(started.message.c_str(), stderr);
        ::_exit(started.error_code == Code::PriorityRefused ? 0 : 1);
    };
    EXPECT_EXIT(without_rights(), testing::ExitedWithCode(0), "priority 50.*ulimit -r");
}

TEST_F(Realtime, RunsAtItsPriorityOnItsCore) {
    if (!may_use_fifo()) GTEST_SKIP() << "this user may not use SCHED_FIFO";
    const int cpu = ::sched_getcpu();
    start({}, {.thread_name = "named", .thread_priority = 33, .cpu_affinity = {cpu}});
    std::promise<int> ran_on;
    ASSERT_TRUE(executor_.push_realtime_task(name_, [&] { ran_on.set_value(::sched_getcpu()); }));

    sched_param parameter{};
    ::sched_getparam(thread_named("named"), &parameter);
    EXPECT_EQ(::sched_getscheduler(thread_named("named")), SCHED_FIFO);
    EXPECT_EQ(parameter.sched_priority, 33);
    EXPECT_EQ(ran_on.get_future().get(), cpu);
    EXPECT_EQ(executor_.start_realtime_task_ex(name_).error_code, Code::AlreadyRunning);
    executor_.shutdown();
}

TEST_F(Realtime, PostsAndPushesWithoutAllocating) {
    if (!AllocationWatch::is_possible()) GTEST_SKIP() << "a sanitizer has replaced the allocator";
    ASSERT_TRUE(executor_.initialize({.queue_capacity = 4, .task_timeout_ms = 60'000}));
    start([this, hold = gate_.task(), payload = std::array<char, 56>{1}] {
        hold();
        for (int i = 0; i < 8; ++i) static_cast<void>(executor_.post([this, payload] { count_ += payload[0]; }));
        executor_.push_realtime_task(name_, [this, payload] { count_ += payload[0]; });
    });
    const AllocationWatch watch{{name_}};
    gate_.open();
    ASSERT_TRUE(reaches(100));
    EXPECT_THAT(watch.counts(), testing::IsEmpty());
    EXPECT_GT(count_, 100);

    executor_.push_realtime_task(name_, [this] { times_.add({}); });
    EXPECT_TRUE(eventually([&] { return !watch.counts().empty(); }));
}

TEST_F(Realtime, RunsOrCountsEveryTaskOfManyPushersThroughRestarts) {
    start({}, {.queue_capacity = 16});
    const auto capture = std::make_shared<int>();
    on_threads(5, [&](int thread) {
        for (int i = 0; i < 2000; ++i) {
            executor_.push_realtime_task(name_, [this, capture] { ++count_; });
            if (i % 20 == 0) std::this_thread::sleep_for(100us);
            if (thread < 2 && i % 100 == 0) executor_.stop_realtime_task(name_);
            if (thread < 2 && i % 100 == 10) executor_.start_realtime_task(name_);
        }
    });
    executor_.shutdown();
    EXPECT_TRUE(eventually([&] { return capture.use_count() == 1; }));
    EXPECT_EQ(static_cast<std::uint64_t>(count_) + status().dropped_task_count, 10'000U);
}

}  // namespace
}  // namespace executor::test
