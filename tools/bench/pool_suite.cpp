#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>

#ifdef EXECUTOR_HAS_TBB
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#endif

#include <executor/executor.hpp>

#include "src/core/clock.hpp"
#include "src/core/memory.hpp"
#include "src/rt/thread.hpp"
#include "tools/bench/comparison.hpp"

namespace executor::bench {
namespace {

constexpr int burst = 500;

void start(Executor& executor, unsigned workers) {
    const auto started = executor.initialize_ex({.max_threads = workers});
    if (!started) throw ExecutorError{started.error_code, started.message};
}

/// Each sample is the time of one burst, from the first submission until the last task is done.
std::function<void(Samples&)> bursts(int count, std::function<void()> run_burst) {
    return [count, run = std::move(run_burst)](Samples& samples) {
        for (int i = 0; i < count; ++i) {
            const Time began = monotonic_now();
            run();
            samples.push_back(monotonic_now() - began);
        }
    };
}

/// Both sides learn that a burst is done from the same counter.
template <class Submit>
void run_counted_burst(const Submit& submit) {
    alignas(2 * cache_line) std::atomic<int> done{0};
    for (int i = 0; i < burst; ++i) submit([&done] { done.fetch_add(1, std::memory_order_release); });
    while (done.load(std::memory_order_acquire) < burst) std::this_thread::yield();
}

void post(Executor& executor, auto task) {
    if (!executor.post(task)) std::terminate();  // a burst fits the queue, and its tasks refer to the stack
}

void report_throughput(const Report& report, Figure figure, const std::optional<Comparison>& comparison, double times) {
    Figure rate = figure;
    rate.name += ", throughput";
    rate.unit = "M/s";
    rate.goal = fmt::format("at least {:g}x the baseline", times);
    if (comparison) {
        rate.value = burst / microseconds(comparison->ours.p50);
        rate.baseline = burst / microseconds(comparison->baseline.p50);
        rate.met = *rate.value >= times * *rate.baseline;
    }
    report(rate);
    figure.name += ", a burst";
    report_latency(report, figure, comparison, {});
}

void measure_throughput(const Report& report) {
    const unsigned workers = std::clamp(rt::usable_cores() - 1, 1U, 4U);
    std::optional<Comparison> plain;
    std::optional<Comparison> with_futures;
    std::string note = "needs oneTBB: install libtbb-dev and build again";
#ifdef EXECUTOR_HAS_TBB
    note = fmt::format("empty tasks in bursts of {} on {} workers; {}", burst, workers, describe_cpu());
    Executor executor;
    start(executor, workers);
    const tbb::global_control limit{tbb::global_control::max_allowed_parallelism, workers + 1};
    tbb::task_arena arena{static_cast<int>(workers), 0};
    const auto baseline = bursts(100, [&] { run_counted_burst([&](auto task) { arena.enqueue(task); }); });
    plain = alternate(30, bursts(100, [&] { run_counted_burst([&](auto task) { post(executor, task); }); }), baseline);
    std::vector<std::future<void>> futures(burst);
    const auto submit_and_wait = [&] {
        auto next = futures.begin();
        run_counted_burst([&](auto task) { *next++ = executor.submit(task); });
        for (auto& future : futures) future.get();
    };
    const auto package_and_wait = [&] {
        auto next = futures.begin();
        run_counted_burst([&](auto task) {
            auto packaged = std::make_unique<std::packaged_task<void()>>(task);  // oneTBB calls a task as const
            *next++ = packaged->get_future();
            arena.enqueue([packaged = std::move(packaged)] { (*packaged)(); });
        });
        for (auto& future : futures) future.get();
    };
    with_futures = alternate(30, bursts(100, submit_and_wait), bursts(100, package_and_wait));
#endif
    Figure figure{.name = "no future", .baseline_name = "oneTBB task_arena::enqueue", .note = note};
    report_throughput(report, figure, plain, 2);
    figure.name = "with futures";
    figure.baseline_name = "the same with packaged_task";
    report_throughput(report, figure, with_futures, 1);
}

/// One worker, so that all of the overhead is in the way.
void measure_monitoring(const Report& report) {
    Executor executor;
    start(executor, 1);
    const auto run = [&](bool monitoring) {
        return bursts(4, [&executor, monitoring] {
            executor.enable_monitoring(monitoring);
            for (int i = 0; i < burst; ++i) {
                post(executor, [] { spin_for(std::chrono::microseconds{5}); });
            }
            executor.wait_for_completion();
        });
    };
    report_latency(report,
                   {.name = "monitoring on, a burst",
                    .baseline_name = "monitoring off",
                    .note = fmt::format("5 us tasks in bursts of {} on 1 worker; {}", burst, describe_cpu())},
                   alternate(100, run(true), run(false)), {at_most(&LatencySummary::p50, 1.02)});
}

}  // namespace

Result<void> run_pool_suite(const Settings& /*settings*/, const Report& report) {
    measure_throughput(report);
    measure_monitoring(report);
    return {};
}

}  // namespace executor::bench
