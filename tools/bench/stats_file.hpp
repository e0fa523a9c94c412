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

}  // namespace executor::bench
