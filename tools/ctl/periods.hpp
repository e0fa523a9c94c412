#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <executor/core/time.hpp>

namespace executor::ctl {

/// The distances between the frames of one id, in bounded memory. Threads: one. Realtime: unsafe.
class Periods {
public:
    struct Summary {
        Duration period{};  ///< the mean, with silences left out
        Duration jitter{};  ///< the standard deviation of the same
        Duration shortest = Duration::max();
        Duration longest{};
        Time longest_from{};
        std::uint64_t gaps = 0;
    };

    void add(Time time);

    /// Nothing until there is a distance.
    [[nodiscard]] std::optional<Summary> summary() const;
    [[nodiscard]] Time first() const noexcept { return first_; }
    [[nodiscard]] Time last() const noexcept { return last_; }
    /// Frames that are stamped before the one above them.
    [[nodiscard]] std::uint64_t out_of_order() const noexcept { return out_of_order_; }

private:
    /// Distances within 3 % of each other, in nanoseconds.
    struct Bucket {
        std::uint32_t key = 0;
        double count = 0;
        double sum = 0;
        double squares = 0;
    };

    [[nodiscard]] double quantile(double share) const noexcept;

    std::vector<Bucket> buckets_;  // by key
    Summary extremes_;
    double distances_ = 0;
    std::uint64_t out_of_order_ = 0;
    Time first_ = Time::max();
    Time last_{};
};

}  // namespace executor::ctl
