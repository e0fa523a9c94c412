#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include <executor/core/time.hpp>

namespace executor::monitor {

struct LatencySummary {
    std::uint64_t count = 0;
    Duration p50{};
    Duration p99{};
    Duration max{};
};

/// A histogram of durations. Percentiles err upward, by less than 1.6 %; the maximum is exact.
class Latency {
public:
    /// Threads: one writer at a time. Realtime: safe, wait-free, O(1).
    void record(Duration duration) noexcept;

    /// Threads: any. Realtime: unsafe (reads every bucket).
    [[nodiscard]] LatencySummary summary() const noexcept;

private:
    static constexpr unsigned step_bits = 6;    // 64 buckets to each power of two
    static constexpr unsigned range_bits = 36;  // up to 68 s; the last bucket takes the rest
    static constexpr std::size_t bucket_count = std::size_t{range_bits - step_bits + 1} << step_bits;

    static std::size_t bucket_of(std::uint64_t nanoseconds) noexcept;
    [[nodiscard]] Duration value_at_rank(std::uint64_t rank) const noexcept;

    std::atomic<Duration::rep> max_{0};
    std::array<std::atomic<std::uint64_t>, bucket_count> buckets_{};
};

}  // namespace executor::monitor
