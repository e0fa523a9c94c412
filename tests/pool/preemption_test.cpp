#include <gtest/gtest.h>
#include <semaphore.h>

#include <thread>

#include "src/pool/thread_pool.hpp"
#include "tests/support/process.hpp"

namespace {

thread_local std::function<void()> before_post;

}  // namespace

// The linker sends this program's calls here.
// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-identifier-naming)
extern "C" int __real_sem_post(sem_t* semaphore);
extern "C" int __wrap_sem_post(sem_t* semaphore) {
    if (before_post) before_post();
    return __real_sem_post(semaphore);
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, readability-identifier-naming)

namespace executor::pool {
namespace {

TEST(Pool, RunsAJobWhileAnotherProducerIsPreemptedJustBeforeItWakesAWorker) {
    ThreadPool pool{{.threads = 2, .capacity = 1024}};
    ASSERT_TRUE(pool.start());
    std::atomic<bool> is_preempted{false};
    std::atomic<bool> may_go_on{false};
    std::jthread producer{[&] {
        before_post = [&] {
            is_preempted = true;
            may_go_on.wait(false);
        };
        // A post is needed only once the workers sleep.
        for (; !may_go_on; std::this_thread::sleep_for(std::chrono::milliseconds{5})) {
            Job job = executor::detail::plain_job([] {});
            static_cast<void>(pool.try_post(job));
        }
    }};
    EXPECT_TRUE(test::eventually([&] { return is_preempted.load(); }));

    std::atomic<bool> has_run{false};
    Job job = executor::detail::plain_job([&] { has_run = true; });
    EXPECT_EQ(pool.try_post(job), ExecutorErrorCode::Ok);
    EXPECT_TRUE(test::eventually([&] { return has_run.load(); }));

    may_go_on = true;
    may_go_on.notify_all();
    producer.join();
    pool.close(true);
    pool.join();
}

}  // namespace
}  // namespace executor::pool
