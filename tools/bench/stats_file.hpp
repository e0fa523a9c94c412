#pragma once

#include <nlohmann/json.hpp>

#include "tools/bench/comparison.hpp"

namespace executor::bench {

/// Of a latency in a program's `--stats`.
[[nodiscard]] inline LatencySummary summary_of(const nlohmann::json& latency) {
    const auto read = [&](const char* key) {
        return std::chrono::duration_cast<Duration>(
            std::chrono::duration<double, std::micro>{latency.at(key).get<double>()});
    };
    return {latency.at("count"), read("p50_us"), read("p99_us"), read("max_us")};
}

/// From those stats: a chain, with the GPU stage in it as the baseline.
[[nodiscard]] inline Comparison chain_beside_stage(const nlohmann::json& stats, const char* chain, const char* stage) {
    const nlohmann::json& whole = stats.at("chains").at(chain);
    return {summary_of(whole), summary_of(stats.at("tasks").at(stage).at("run_time")), whole.at("lost")};
}

}  // namespace executor::bench
