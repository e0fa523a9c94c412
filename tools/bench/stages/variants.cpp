#include <deque>
#include <optional>
#include <thread>

#include <fmt/format.h>

#include <executor/executor.hpp>

#include "gen/types.h"
#include "src/core/clock.hpp"
#include "src/runtime/system/system.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/stages/bare_cuda.hpp"
#include "tools/bench/stages/stopwatch.hpp"
#include "tools/bench/stages/variants.hpp"

namespace executor::bench {
namespace {

using namespace std::chrono_literals;
using runtime::detail::generated_system;

constexpr std::size_t block_size = 1500;
constexpr std::size_t warm_up = 50;
constexpr int blocks = 3;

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

struct Variant {
    std::string_view name;
    bool reserves = true;
    Background background{};

    void operator()(Samples& samples) const {
        std::vector<runtime::detail::TaskConfig> tasks;
        for (const auto& task : generated_system.tasks) {
            if (task.name.starts_with(name)) tasks.push_back(task);
            if (!reserves && !tasks.empty()) tasks.back().reserve_sms = 0;
        }
        runtime::detail::SystemConfig config = generated_system;
        config.tasks = tasks;
        const bool imports = name == "large";
        if (!imports) config.imports = {};
        runtime::Options options{config};
        options.best_effort = true;
        options.duration = (block_size + warm_up) * stage_period + (imports ? 100ms : 0ms);

        stopwatch = {};
        stopwatch.samples.reserve(block_size + warm_up);
        auto system = runtime::System::create(options, [](const std::string&) {});
        if (!system) throw std::runtime_error{system.error().message};
        std::optional<Child> producer;
        if (imports) {
            producer.emplace(std::vector<std::string>{"bin/executor-bench-source", "stage_bench", "image",
                                                      fmt::to_string(sizeof(Image)), fmt::to_string(image_stride),
                                                      fmt::to_string(Image_layout_hash), "1000"});
        }
        std::jthread neighbour = background ? std::jthread{saturate, std::cref(background)} : std::jthread{};
        const auto outcome = (*system)->run([] { return false; });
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
};

/// On a thread that is placed as the variants' is, and sleeps between samples as that does.
struct Bare {
    std::unique_ptr<IBaseline> (*make)();

    void operator()(Samples& samples) const {
        const std::unique_ptr<IBaseline> baseline = make();
        run_on_thread(generated_system.workers[0].thread, [&] {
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
};

LatencySummary once(const std::function<void(Samples&)>& side) {
    Samples samples;
    side(samples);
    return summarise(std::move(samples));
}

}  // namespace

StageFigures measure_stages() {
    StageFigures figures;
    const auto counted = [](Comparison comparison) {
        comparison.lost = std::exchange(lost_samples, 0);
        return comparison;
    };
    const auto against = [](const Comparison& comparison, const Bare& baseline) {
        return Comparison{comparison.ours, once(baseline), comparison.lost};
    };
    figures.armed = counted(alternate(blocks, Variant{"tiny"}, Bare{make_bare_graph}));
    figures.usual = against(figures.armed, {make_usual_tiny});
    figures.armed_tight = against(figures.armed, {make_tight_graph});
    figures.resident = counted(alternate(blocks, Variant{"small"}, Bare{make_bare_mailbox}));
    const Background computing = make_computing_background();
    figures.reserved = counted(alternate(blocks, Variant{"risk", true, computing}, Variant{"risk"}));
    figures.reserved_streaming =
        counted({once(Variant{"risk", true, make_streaming_background()}), figures.reserved.baseline});
    figures.unreserved = counted({once(Variant{"risk", false, computing}), once(Variant{"risk", false})});
    figures.large = counted(alternate(1, Variant{"large"}, Bare{make_pageable_copy}));
    figures.large_pinned = against(figures.large, {make_pinned_in_place});
    return figures;
}

}  // namespace executor::bench
