#include "tools/bench/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <future>
#include <utility>

#include "gpu/backends.hpp"
#include "src/core/clock.hpp"
#include "src/rt/thread.hpp"
#include "src/support/text.hpp"
#include "tools/bench/risk_cuda.hpp"

namespace executor::bench {

LatencySummary summarise(Samples samples) {
    if (samples.empty()) return {};
    std::ranges::sort(samples);
    const std::size_t count = samples.size();
    return {count, samples[(count - 1) / 2], samples[(count * 99 - 1) / 100], samples.back()};
}

double cpu_during(const std::function<void()>& work) {
    const auto used = [] {
        return std::chrono::duration<double>{1.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
    };
    const auto before = std::pair{used(), monotonic_now()};
    work();
    return (used() - before.first) / (monotonic_now() - before.second);
}

Comparison alternate(int blocks, const std::function<void(Samples&)>& ours,
                     const std::function<void(Samples&)>& baseline) {
    Samples our_samples;
    Samples baseline_samples;
    double our_cpu = 0;
    double baseline_cpu = 0;
    for (int block = 0; block <= blocks; ++block) {
        our_cpu += cpu_during([&] { ours(our_samples); }) / (blocks + 1);
        baseline_cpu += cpu_during([&] { baseline(baseline_samples); }) / (blocks + 1);
        if (block > 0) continue;
        our_samples.clear();
        baseline_samples.clear();
    }
    return {summarise(std::move(our_samples)), summarise(std::move(baseline_samples)), 0, our_cpu, baseline_cpu};
}

int take_turns(Duration length, Duration shortest_turn, const std::function<void(std::size_t side, Duration)>& run) {
    const int rounds = std::max(static_cast<int>(length / shortest_turn), 1);
    for (int turn = 0; turn < 2 * rounds; ++turn) run((turn + turn / 2) % 2 == 0 ? 0 : 1, length / rounds);
    return rounds;
}

void run_on_thread(const rt::detail::ThreadConfig& config, const std::function<void()>& work) {
    std::promise<void> configured;
    std::packaged_task<void()> task{[&] {
        configured.get_future().wait();
        work();
    }};
    std::future<void> done = task.get_future();
    const auto thread = rt::Thread::spawn("baseline", std::ref(task));
    if (!thread) throw std::runtime_error{thread.error().message};
    static_cast<void>((*thread)->set_affinity({&config.cpu, 1}));
    static_cast<void>((*thread)->set_priority(config.priority));
    configured.set_value();
    done.get();
}

Goal at_most(Duration LatencySummary::*percentile, double times_baseline) {
    return {percentile, fmt::format("at most {:g}x the baseline", times_baseline),
            [times_baseline](Duration ours, Duration baseline) { return ours <= times_baseline * baseline; }};
}

void report_latency(const Report& report, const Figure& figure, const std::optional<Comparison>& comparison,
                    const std::vector<Goal>& goals) {
    using Summary = LatencySummary;
    for (const auto& [name, percentile] :
         {std::pair{"p50", &Summary::p50}, std::pair{"p99", &Summary::p99}, std::pair{"max", &Summary::max}}) {
        Figure row = figure;
        row.name += std::string{", "} + name;
        row.unit = "us";
        const auto goal = std::ranges::find(goals, percentile, &Goal::percentile);
        if (goal != goals.end()) row.goal = goal->text;
        if (comparison) {
            const Duration ours = comparison->ours.*percentile;
            const Duration baseline = comparison->baseline.*percentile;
            row.value = microseconds(ours);
            row.baseline = microseconds(baseline);
            if (goal != goals.end()) row.met = comparison->lost == 0 && goal->is_met(ours, baseline);
            if (comparison->lost > 0)
                row.note += fmt::format("; VOID, since {} of {} samples were lost", comparison->lost,
                                        comparison->lost + comparison->ours.count);
        }
        report(row);
    }
    if (!comparison || comparison->our_cpu == 0) return;
    report({.name = figure.name + ", cpu",
            .unit = "cores",
            .baseline_name = figure.baseline_name,
            .value = comparison->our_cpu,
            .baseline = comparison->baseline_cpu,
            .note = figure.note});
}

std::string describe_cpu() {
    std::ifstream info{"/proc/cpuinfo"};
    std::string line;
    while (std::getline(info, line) && !line.starts_with("model name")) {
    }
    return fmt::format("{}, {} cores",
                       info ? trim(std::string_view{line}.substr(line.find(':') + 1)) : "an unnamed CPU",
                       rt::usable_cores());
}

Result<std::string> describe_cuda() {
    if (const auto devices = gpu::count_devices(gpu::GpuBackend::CUDA); !devices)
        return Error{"needs CUDA: " + devices.error().message};
    const auto device = gpu::open_device(gpu::GpuBackend::CUDA, {});
    EXECUTOR_TRY(device);
    std::string text = fmt::format("{}; {}", (*device)->traits().name, describe_cpu());
#ifdef EXECUTOR_HAS_CUDA
    text += "; " + UsualCuda::driver();
#endif
    return text;
}

}  // namespace executor::bench
