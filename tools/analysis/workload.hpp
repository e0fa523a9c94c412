#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include <executor/core/time.hpp>

/// Busy-window analysis of one resource: a bus, a core or a device. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// The response on a resource that is overloaded.
inline constexpr Duration unbounded = std::chrono::hours{24 * 365 * 100};

/// A window that holds more is as good as an overload.
inline constexpr std::int64_t most_arrivals = 1'000'000;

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
    /// These, or fewer streams that allow no fewer events.
    [[nodiscard]] std::vector<Stream> without_gap() const;
    [[nodiscard]] Duration longest_period() const noexcept;
    [[nodiscard]] double per_second() const noexcept;

    /// After something that takes from no time to `delay`. An overload upstream is reported there, and adds nothing.
    [[nodiscard]] Arrivals delayed(Duration delay) const;
    /// Streams of one period become one, with the larger jitter.
    void add(const Arrivals& other);

    friend bool operator==(const Arrivals&, const Arrivals&) = default;
};

/// The time that `count` jobs take, or `unbounded`.
[[nodiscard]] Duration times(std::int64_t count, Duration cost) noexcept;

/// Jobs of one kind.
struct Demand {
    const Arrivals* arrivals = nullptr;
    Duration cost{};
    Duration jitter{};  ///< beyond that of the arrivals

    [[nodiscard]] double share() const noexcept;
    [[nodiscard]] std::int64_t jobs_within(Duration window) const noexcept;
    [[nodiscard]] Duration within(Duration window) const noexcept { return times(jobs_within(window), cost); }
};

/// The same, as a value.
struct Jobs {
    Arrivals arrivals{};
    Duration cost{};

    friend bool operator==(const Jobs&, const Jobs&) = default;
};

/// The most work that can come in a window.
using Work = std::function<Duration(Duration window)>;

/// The least window that holds `fixed` and all the work that comes in it. It is known to be no less than `from`.
[[nodiscard]] Duration settle(Duration fixed, const Work& work, Duration from = {});

/// What goes before a demand on its resource.
struct Service {
    Work others{};
    double share = 0;  ///< theirs
    Duration blocking{};
    /// Not zero: a job cannot be preempted, and one that comes within this time of its start still goes first.
    Duration arbitration{};
};

/// The longest time for which the resource is busy.
[[nodiscard]] Duration busy_period(const Demand& own, const Service& service);

/// The worst response over every job of that busy period.
[[nodiscard]] Duration worst_response(const Demand& own, const Service& service);

}  // namespace executor::analysis
