#include "src/monitor/latency.hpp"

#include <algorithm>

#include "src/core/log_bucket.hpp"

namespace executor::monitor {

std::size_t Latency::bucket_of(std::uint64_t nanoseconds) noexcept {
    return std::min(log_bucket(nanoseconds, step_bits), bucket_count - 1);
}

void Latency::record(Duration duration) noexcept {
    const Duration::rep value = std::max<Duration::rep>(duration.count(), 0);
    if (value > max_.load(std::memory_order_relaxed)) max_.store(value, std::memory_order_relaxed);
    auto& bucket = buckets_[bucket_of(static_cast<std::uint64_t>(value))];
    bucket.store(bucket.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

Duration Latency::value_at_rank(std::uint64_t rank) const noexcept {
    const Duration max{max_.load(std::memory_order_relaxed)};
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket + 1 < bucket_count; ++bucket) {
        seen += buckets_[bucket].load(std::memory_order_relaxed);
        if (seen < rank) continue;
        const std::size_t shift = std::max<std::size_t>(bucket >> step_bits, 1) - 1;
        const std::size_t upper_edge = ((bucket - (shift << step_bits) + 1) << shift) - 1;
        return std::min(Duration{upper_edge}, max);
    }
    return max;
}

LatencySummary Latency::summary() const noexcept {
    std::uint64_t count = 0;
    for (const auto& bucket : buckets_) count += bucket.load(std::memory_order_relaxed);
    if (count == 0) return {};
    return {.count = count,
            .p50 = value_at_rank((count + 1) / 2),
            .p99 = value_at_rank((count * 99 + 99) / 100),
            .max = Duration{max_.load(std::memory_order_relaxed)}};
}

}  // namespace executor::monitor
