#pragma once

#include <functional>
#include <string>
#include <vector>

#include <executor/rt/detail/config.hpp>

#include "src/monitor/latency.hpp"
#include "tools/bench/figure.hpp"

/// Threads: one. Realtime: unsafe.
namespace executor::bench {

using monitor::LatencySummary;
using Samples = std::vector<Duration>;

struct Comparison {
    LatencySummary ours;
    LatencySummary baseline;
    std::uint64_t lost = 0;  ///< of our samples; with any, no goal is met
    double our_cpu = 0;      ///< these two: the cores that the process used during each side's blocks, if measured
    double baseline_cpu = 0;
};

/// Exact, unlike a histogram.
[[nodiscard]] LatencySummary summarise(Samples samples);

/// Returns the cores that the process used meanwhile.
double cpu_during(const std::function<void()>& work);

/// Lets each side add a block of samples in turn, so that a change in the machine's mood hits both. A first block of
/// each is thrown away.
[[nodiscard]] Comparison alternate(int blocks, const std::function<void(Samples&)>& ours,
                                   const std::function<void(Samples&)>& baseline);

/// Gives each of two sides `length` in all, in equal turns of at least `shortest_turn` if it is that long. The order is
/// 0 1 1 0 and so on, so that a drift favours neither. Returns how many turns a side had.
int take_turns(Duration length, Duration shortest_turn, const std::function<void(std::size_t side, Duration)>& run);

/// Runs `work` on a thread with that priority and core, as far as they are granted, and passes on what it throws.
void run_on_thread(const rt::detail::ThreadConfig& config, const std::function<void()>& work);

struct Goal {
    Duration LatencySummary::*percentile;
    std::string text;
    std::function<bool(Duration ours, Duration baseline)> is_met;
};

[[nodiscard]] Goal at_most(Duration LatencySummary::*percentile, double times_baseline);

/// Reports p50, p99 and max. `figure` gives the name, the baseline's name and the note. With no comparison, they are
/// reported as not run.
void report_latency(const Report& report, const Figure& figure, const std::optional<Comparison>& comparison,
                    const std::vector<Goal>& goals);

/// The processor's name and the cores that this process may use.
[[nodiscard]] std::string describe_cpu();
/// The GPU, that, and the driver; or why nothing can be measured on CUDA.
[[nodiscard]] Result<std::string> describe_cuda();

}  // namespace executor::bench
