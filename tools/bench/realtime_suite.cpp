#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include <executor/executor.hpp>

#include "src/core/clock.hpp"
#include "src/core/period.hpp"
#include "src/rt/thread.hpp"
#include "tools/bench/comparison.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;

constexpr Duration period = 1ms;
constexpr std::size_t cycles_in_block = 100;
constexpr int blocks = 200;

/// Loads every core, the memory system and the scheduler until it goes.
class Stress {
public:
    Stress() {
        const std::string cores = std::to_string(rt::usable_cores());
        const std::array<const char*, 13> arguments{"stress-ng",  "--cpu",   cores.c_str(), "--vm", "1",
                                                    "--vm-bytes", "128M",    "--switch",    "1",    "--timeout",
                                                    "120",        "--quiet", nullptr};
        if (::posix_spawnp(&pid_, arguments[0], nullptr, nullptr, const_cast<char* const*>(arguments.data()),
                           environ) != 0) {
            pid_ = 0;
        }
    }
    Stress(const Stress&) = delete;
    Stress& operator=(const Stress&) = delete;
    ~Stress() {
        if (pid_ != 0 && ::kill(pid_, SIGINT) == 0) ::waitpid(pid_, nullptr, 0);
    }

    [[nodiscard]] bool is_running() {
        if (pid_ != 0 && ::waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = 0;
        return pid_ != 0;
    }

private:
    pid_t pid_ = 0;
};

/// Each cycle is late by its distance from the first release after the cycle before it.
void add_delays(Samples& samples, Time release, const std::vector<Time>& woken) {
    for (std::size_t i = 1; i < woken.size(); ++i) {
        static_cast<void>(advance_releases(release, period, woken[i - 1]));
        samples.push_back(woken[i] - release);
    }
}

void run_ours(Samples& samples, int priority, int cpu) {
    std::vector<Time> woken;
    woken.reserve(cycles_in_block + 1);
    Executor executor;
    executor.register_realtime_task(
        "cycle",
        {.cycle_period_ns = period.count(), .thread_priority = priority, .cpu_affinity = {cpu}, .cycle_callback = [&] {
             if (woken.size() <= cycles_in_block) woken.push_back(monotonic_now());
         }});
    if (const auto started = executor.start_realtime_task_ex("cycle"); !started) {
        throw ExecutorError{started.error_code, started.message};
    }
    std::this_thread::sleep_for((cycles_in_block + 2) * period);
    while (std::cmp_less_equal(executor.get_realtime_executor_status("cycle").cycle_count, cycles_in_block)) {
        std::this_thread::sleep_for(5ms);
    }
    executor.stop_realtime_task("cycle");
    add_delays(samples, Time{Duration{executor.get_realtime_executor_status("cycle").first_release_ns}}, woken);
}

/// On the same kind of thread, so with the same timer slack.
void run_bare(Samples& samples, int priority, int cpu) {
    std::vector<Time> woken;
    woken.reserve(cycles_in_block + 1);
    const Time first = monotonic_now() + 2 * period;
    auto thread = rt::Thread::spawn("bare", [&] {
        for (Time release = first; woken.size() <= cycles_in_block;) {
            const timespec due = to_timespec(release);
            ::clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, nullptr);
            static_cast<void>(advance_releases(release, period, woken.emplace_back(monotonic_now())));
        }
    });
    if (!thread || !(*thread)->set_affinity({&cpu, 1}) || !(*thread)->set_priority(priority)) {
        throw std::runtime_error{"cannot start the baseline's thread"};
    }
    thread->reset();
    add_delays(samples, first, woken);
}

int granted_priority() {
    constexpr int wanted = 45;
    Executor executor;
    executor.register_realtime_task("probe", {.cycle_period_ns = period.count(), .thread_priority = wanted});
    return executor.start_realtime_task("probe") ? wanted : 0;
}

}  // namespace

Result<void> run_realtime_suite(const Settings& /*settings*/, const Report& report) {
    const int priority = granted_priority();
    const int cpu = ::sched_getcpu();
    const auto compare = [&] {
        return alternate(
            blocks, [&](Samples& samples) { run_ours(samples, priority, cpu); },
            [&](Samples& samples) { run_bare(samples, priority, cpu); });
    };
    Figure figure{.name = "wake-up delay, idle",
                  .baseline_name = "clock_nanosleep loop",
                  .note = fmt::format("{} cycles of 1 ms, {}; {}", blocks * cycles_in_block,
                                      priority > 0 ? "SCHED_FIFO" : "without realtime rights", describe_cpu())};
    const std::vector goals{at_most(&LatencySummary::p99, 1.1)};
    report_latency(report, figure, compare(), goals);

    Stress stress;
    std::optional<Comparison> loaded;
    if (stress.is_running()) loaded = compare();
    if (!stress.is_running()) {
        loaded.reset();
        figure.note = "needs stress-ng, which is missing or ended early";
    }
    figure.name = "wake-up delay, under stress-ng";
    report_latency(report, figure, loaded, goals);
    return {};
}

}  // namespace executor::bench
