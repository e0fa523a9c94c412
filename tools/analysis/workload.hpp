#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <executor/core/time.hpp>

/// Busy-window analysis of one resource: a bus, a core or a device. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// The response on a resource that is overloaded.
inline constexpr Duration unbounded = std::chrono::hours{24 * 365 * 100};

[[nodiscard]] constexpr Duration plus(Duration left, Duration right) noexcept {
    return std::min(left + right, unbounded);
}

/// The most events that can come in any window.
struct Arrivals {
    /// `count` events in each period, each of which may be up to `jitter` late.
    struct Stream {
        Duration period;
        Duration jitter{};
        std::int64_t count = 1;

        friend bool operator==(const Stream&, const Stream&) = default;
    };

    std::vector<Stream> streams{};  ///< none: the rate is not known, and one event is assumed
    Duration gap{};                 ///< the least time between two events, less `gap_jitter`
    Duration gap_jitter{};

    /// Not known if `period` is zero.
    [[nodiscard]] static Arrivals every(Duration period);

    [[nodiscard]] bool is_known() const noexcept { return !streams.empty(); }
    [[nodiscard]] std::int64_t within(Duration window) const noexcept;
    /// The least time from one event to the one that is `later` after it.
    [[nodiscard]] Duration distance(std::int64_t later) const noexcept;
    /// The most time between two, if none is lost.
    [[nodiscard]] Duration longest_pause() const noexcept;
    [[nodiscard]] double per_second() const noexcept;

    /// After something that takes from no time to `delay`. An overload upstream is reported there, and adds nothing.
    [[nodiscard]] Arrivals delayed(Duration delay) const;
    /// Streams of one period become one, with the larger jitter.
    void add(const Arrivals& other);

    friend bool operator==(const Arrivals&, const Arrivals&) = default;
};

struct Demand {
    const Arrivals* arrivals = nullptr;
    Duration cost{};
    Duration jitter{};  ///< beyond that of the arrivals

    [[nodiscard]] double share() const noexcept;
};

struct Service {
    Duration blocking{};
    /// Not zero: a job cannot be preempted, and one that comes within this time of its start still goes first.
    Duration arbitration{};
};

/// The longest time for which the resource is busy with `demands` alone.
[[nodiscard]] Duration busy_period(std::span<const Demand> demands, Duration blocking);

/// The worst response of the last of `demands`, when all the others go first, over every job of the busy period.
[[nodiscard]] Duration worst_response(std::span<const Demand> demands, const Service& service);

}  // namespace executor::analysis
