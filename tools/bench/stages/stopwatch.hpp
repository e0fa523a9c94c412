#pragma once

#include <chrono>
#include <cstdint>

#include "tools/bench/comparison.hpp"

/// What the variants' tasks and their baselines share.
namespace executor::bench {

inline constexpr std::chrono::milliseconds stage_period{1};
inline constexpr std::uint32_t image_words = 2U << 20U;
/// The producer writes one word in each page of an image, since filling it would take the whole period.
inline constexpr std::uint32_t image_stride = 1024;

/// Times each sample from the end of the task that writes it to the start of the task that reads its result.
/// Threads: the variant's, and any while none runs.
struct Stopwatch {
    void start() noexcept { started = std::chrono::steady_clock::now(); }
    /// A result that comes after the next question is timed from its own release instead.
    void keep_to(Time release) noexcept { started = started < release + stage_period ? started : release; }
    void stop(bool is_right) noexcept {
        const Duration taken = std::chrono::steady_clock::now() - started;
        if (samples.size() < samples.capacity()) samples.push_back(taken);
        wrong += is_right ? 0 : 1;
    }

    Time started{};
    std::uint32_t asked = 0;
    std::uint32_t wrong = 0;
    Samples samples;
};

inline Stopwatch stopwatch;

}  // namespace executor::bench
