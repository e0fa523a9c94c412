#include "src/rt/loop.hpp"

#include <gmock/gmock.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <fstream>
#include <thread>

#include "src/rt/this_thread.hpp"
#include "tests/support/process.hpp"
#include "tests/support/threads.hpp"

namespace executor::rt {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using test::must;

struct Steps final : IRunnable {
    explicit Steps(std::function<Time()> function) : body{std::move(function)} {}
    Time step() noexcept override { return body(); }
    std::function<Time()> body;
};

/// A loop sleeps on a futex, or in poll() if it watches a descriptor.
class LoopSleep : public testing::TestWithParam<bool> {
protected:
    void SetUp() override {
        if (GetParam()) must(loop_->watch(event_.get()));
    }
    UniqueFd event_{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    std::unique_ptr<Loop> loop_ = must(Loop::create("test"));
};

TEST_P(LoopSleep, NeverLosesAWakeUp) {
    std::atomic<int> asked{0};
    std::atomic<int> answered{0};
    Steps steps{[&] {
        answered = asked.load(std::memory_order_relaxed);
        return never;
    }};
    loop_->start(steps);
    const Time give_up = monotonic_now() + 60s;
    for (int round = 1; round <= 20'000; ++round) {
        asked.store(round, std::memory_order_relaxed);
        loop_->wake();
        while (answered != round && monotonic_now() < give_up) std::this_thread::yield();
    }
    EXPECT_LT(monotonic_now(), give_up) << "a wake-up was lost";
    loop_->stop();
}

TEST_P(LoopSleep, StepsAtItsDueTimeAndSleepsUntilThen) {
    std::atomic<int> count{0};
    std::atomic<bool> reached{false};
    const Time due = monotonic_now() + 50ms;
    Steps steps{[&] {
        ++count;
        reached = monotonic_now() >= due;
        return reached ? never : due;
    }};
    loop_->start(steps);

    EXPECT_TRUE(eventually([&] { return reached.load(); }));
    EXPECT_LE(count, 3);
    loop_->stop();
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutDescriptor, LoopSleep, testing::Bool());

TEST(Loop, StepsWhenItsDescriptorIsReadable) {
    const UniqueFd event{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    std::atomic<int> count{0};
    std::atomic<eventfd_t> read{0};
    Steps steps{[&] {
        if (eventfd_t value = 0; ::eventfd_read(event.get(), &value) == 0) read = value;
        ++count;
        return never;
    }};
    const auto loop = must(Loop::create("test"));
    must(loop->watch(event.get()));
    loop->start(steps);
    ASSERT_TRUE(eventually([&] { return count > 0; }));

    ::eventfd_write(event.get(), 7);

    EXPECT_TRUE(eventually([&] { return read == 7; }));
}

TEST(Thread, RunsAtThePriorityAndOnTheCoreItWasGiven) {
    if (!test::may_use_fifo()) GTEST_SKIP() << "SCHED_FIFO is not allowed here";
    const auto loop = must(Loop::create("placed"));
    const int cpu = ::sched_getcpu();

    must(loop->thread().set_priority(17));
    must(loop->thread().set_affinity({&cpu, 1}));

    const pid_t id = test::thread_named("placed");
    sched_param parameter{};
    cpu_set_t cpus;
    ::sched_getparam(id, &parameter);
    ::sched_getaffinity(id, sizeof cpus, &cpus);
    EXPECT_EQ(::sched_getscheduler(id), SCHED_FIFO);
    EXPECT_EQ(parameter.sched_priority, 17);
    EXPECT_EQ(CPU_COUNT(&cpus), 1);
}

TEST(Thread, NamesACoreThatDoesNotExist) {
    const int cpu = 1000;
    EXPECT_THAT(must(Loop::create("lost"))->thread().set_affinity({&cpu, 1}).error().report(),
                testing::HasSubstr("cannot pin 'lost' to cpu 1000"));
}

TEST(Thread, KeepsItsNicenessWithAShortSlice) {
    if (::sched_getscheduler(0) != SCHED_OTHER) GTEST_SKIP() << "this is for ordinary scheduling";
    std::string state;
    std::thread{[&] {
        ::setpriority(PRIO_PROCESS, 0, 19);
        ask_for_short_slice();
        EXPECT_EQ(::getpriority(PRIO_PROCESS, 0), 19);
        std::getline(std::ifstream{"/proc/thread-self/sched"}, state, '\0');
    }}.join();
    int major = 0;
    int minor = 0;
    char dot = 0;
    std::ifstream{"/proc/sys/kernel/osrelease"} >> major >> dot >> minor;
    if (std::pair{major, minor} < std::pair{6, 12} || state.empty())
        GTEST_SKIP() << "this kernel grants or shows no slice";
    EXPECT_THAT(state, testing::ContainsRegex("se.slice *: *100000\n"));
}

}  // namespace
}  // namespace executor::rt
