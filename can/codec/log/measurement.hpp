#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <executor/codec/frame.hpp>
#include <executor/core/time.hpp>

#include "src/core/result.hpp"

namespace executor::can::logs {

/// A recording as ASC and BLF have it: times count from a start, and channels have numbers.
/// Threads: one at a time. Realtime: unsafe.
class Measurement {
public:
    /// The first call fixes the start: that millisecond if `time` is a date, and else zero, which keeps the stamps.
    [[nodiscard]] Duration since_start(Time time);

    /// A name that ends in N gets N+1, or else the lowest number that is free.
    unsigned channel_of(std::string_view interface);

    [[nodiscard]] Time start() const noexcept { return start_.value_or(Time{}); }
    [[nodiscard]] Time end() const noexcept { return end_; }

    /// Fails once there are too many interfaces to number.
    Result<void> check() const;
    /// What will read back differently.
    [[nodiscard]] std::vector<std::string> warnings() const;
    /// These formats have one error frame for every kind of error.
    void note(const Frame& frame) noexcept;

private:
    struct Channel {
        std::string interface;
        unsigned number;
    };

    std::optional<Time> start_;
    Time end_{};
    std::vector<Channel> channels_;
    std::uint64_t before_start_ = 0;
    std::uint64_t blurred_errors_ = 0;
    bool out_of_channels_ = false;
};

struct Date {
    std::tm calendar;
    int millisecond;
};

/// In UTC.
[[nodiscard]] Date to_date(Time time) noexcept;

}  // namespace executor::can::logs
