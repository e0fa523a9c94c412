#include "tools/bench/sides.hpp"

#include <deque>
#include <optional>
#include <thread>

#include <fmt/format.h>

#include <executor/executor.hpp>

#include "src/core/clock.hpp"
#include "src/runtime/system/system.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/stages/stopwatch.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t block_size = 1500;
constexpr std::size_t warm_up = 50;

std::uint64_t lost_samples = 0;  // since the last figure

/// Keeps the system's GPU full through submit_gpu.
void saturate(const std::stop_token& stop, const Background& background) {
    std::deque<std::future<void>> jobs;
    while (!stop.stop_requested() || !jobs.empty()) {
        while (!stop.stop_requested() && jobs.size() < 3) {
            jobs.push_back(Executor::instance().submit_gpu(
                "main", [&](void* stream) { background(static_cast<CUstream_st*>(stream)); }));
        }
        jobs.front().get();
        jobs.pop_front();
    }
}

}  // namespace

void Variant::operator()(Samples& samples) const {
    std::vector<runtime::detail::TaskConfig> tasks;
    for (const auto& task : system.tasks) {
        if (!task.name.starts_with(name)) continue;
        tasks.push_back(task);
        // Its feeder's index counts from the variant's first task.
        const auto left_out = static_cast<std::size_t>(&task - &system.tasks[tasks.size() - 1]);
        if (auto& feeder = tasks.back().feeder) feeder->task -= left_out;
        if (change_stage && task.make_stage != nullptr) change_stage(tasks.back());
    }
    runtime::detail::SystemConfig config = system;
    config.tasks = tasks;
    const bool imports = !producer.empty();
    if (!imports) config.imports = {};
    runtime::Options options{config};
    options.best_effort = true;
    options.duration = (block_size + warm_up) * stage_period + (imports ? 100ms : 0ms);

    stopwatch = {};
    stopwatch.samples.reserve(block_size + warm_up);
    auto running = runtime::System::create(options, [](const std::string&) {});
    if (!running) throw std::runtime_error{running.error().message};
    std::optional<Child> child;
    if (imports) child.emplace(producer);
    std::jthread neighbour = background ? std::jthread{saturate, std::cref(background)} : std::jthread{};
    const auto outcome = (*running)->run([] { return false; });
    if (!outcome.errors.empty()) throw std::runtime_error{outcome.errors[0].message};
    if (stopwatch.wrong > 0 || stopwatch.samples.size() <= warm_up) {
        throw std::runtime_error{fmt::format("the variant '{}' gave {} results, {} of them wrong", name,
                                             stopwatch.samples.size(), stopwatch.wrong)};
    }
    for (const runtime::TaskStats& task : outcome.stats.tasks) {
        if (task.stage) lost_samples += task.dropped + task.stage->abandoned;
    }
    for (const runtime::TopicStats& topic : outcome.stats.topics)
        lost_samples += topic.imported ? topic.imported->lost : 0;
    samples.insert(samples.end(), stopwatch.samples.begin() + warm_up, stopwatch.samples.end());
}

void Bare::operator()(Samples& samples) const {
    const std::unique_ptr<IBaseline> baseline = make();
    run_on_thread(system.workers[0].thread, [&] {
        Time next = monotonic_now();
        for (std::uint32_t question = 1; question <= block_size + warm_up; ++question) {
            std::this_thread::sleep_until(next += stage_period);
            baseline->prepare(question);
            const Time began = monotonic_now();
            baseline->run(question);
            if (question > warm_up) samples.push_back(monotonic_now() - began);
            baseline->follow_up();
        }
    });
}

Comparison counted(Comparison comparison) {
    comparison.lost = std::exchange(lost_samples, 0);
    return comparison;
}

LatencySummary once(const std::function<void(Samples&)>& side) {
    Samples samples;
    side(samples);
    return summarise(std::move(samples));
}

}  // namespace executor::bench
