#include "tools/ctl/periods.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace executor::ctl {

void Periods::add(Time time) {
    const Time previous = std::exchange(last_, time);
    if (first_ == Time::max()) {
        first_ = time;
        return;
    }
    const Duration distance = time - previous;
    if (distance < Duration::zero()) {
        ++out_of_order_;
        return;
    }
    extremes_.shortest = std::min(extremes_.shortest, distance);
    if (distances_ == 0 || distance > extremes_.longest) {
        extremes_.longest = distance;
        extremes_.longest_from = previous;
    }
    const auto length = static_cast<double>(distance.count());
    const std::uint32_t key = std::bit_cast<std::uint32_t>(static_cast<float>(length)) >> 18U;  // five bits of mantissa
    auto bucket = std::ranges::lower_bound(buckets_, key, {}, &Bucket::key);
    if (bucket == buckets_.end() || bucket->key != key) bucket = buckets_.insert(bucket, {key});
    ++bucket->count;
    bucket->sum += length;
    bucket->squares += length * length;
    ++distances_;
}

double Periods::quantile(double share) const noexcept {
    double rank = std::floor((distances_ - 1) * share);
    for (const Bucket& bucket : buckets_) {
        rank -= bucket.count;
        if (rank < 0) return bucket.sum / bucket.count;
    }
    return 0;
}

std::optional<Periods::Summary> Periods::summary() const {
    if (buckets_.empty()) return std::nullopt;
    // Not from the median, which is far too short where a recorder stamps frames in batches.
    const double gap = 1.5 * quantile(0.75);
    const double silence = 4 * quantile(0.9);
    Summary summary = extremes_;
    Bucket usual;
    for (const Bucket& bucket : buckets_) {
        const double length = bucket.sum / bucket.count;
        if (gap > 0 && length > gap) summary.gaps += static_cast<std::uint64_t>(bucket.count);
        if (silence > 0 && length > silence) continue;
        usual = {0, usual.count + bucket.count, usual.sum + bucket.sum, usual.squares + bucket.squares};
    }
    const double mean = usual.sum / usual.count;
    const double variance = usual.squares / usual.count - mean * mean;
    summary.period = Duration{std::llround(mean)};
    // Rounding in the sums must not make a steady id jitter.
    summary.jitter = Duration{variance > 1e-10 * mean * mean ? std::llround(std::sqrt(variance)) : 0};
    return summary;
}

}  // namespace executor::ctl
