#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>

#include <executor/core/time.hpp>

#include "src/core/memory.hpp"

namespace executor {

/// The due time of something that waits for an event alone.
inline constexpr Time never = Time::max();
/// A wait is cut to this, so that adding it to a time cannot overflow.
inline constexpr Duration longest_wait = std::chrono::hours{24 * 365 * 100};

/// From zero to the longest wait.
[[nodiscard]] constexpr Duration from_milliseconds(std::int64_t count) noexcept {
    constexpr std::chrono::milliseconds one{1};
    return std::clamp<std::int64_t>(count, 0, longest_wait / one) * one;
}

/// Threads: any. Realtime: safe.
[[nodiscard]] inline Time monotonic_now() noexcept { return std::chrono::steady_clock::now(); }

/// Threads: any. Realtime: safe, for as long as the thread can spare.
inline void spin_for(Duration duration) noexcept {
    if (duration <= Duration::zero()) return;
    for (const Time end = monotonic_now() + duration; monotonic_now() < end;) cpu_relax();
}

[[nodiscard]] constexpr timespec to_timespec(Time time) noexcept {
    const auto count = time.time_since_epoch().count();
    return {.tv_sec = count / std::nano::den, .tv_nsec = count % std::nano::den};
}

[[nodiscard]] constexpr Duration to_duration(const timespec& time) noexcept {
    return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

/// The time of one system: the monotonic clock, or a virtual time that only its scheduler moves.
class Clock {
public:
    Clock() = default;
    explicit Clock(Time virtual_start) noexcept : is_virtual_{true}, virtual_now_{virtual_start} {}

    /// A clock whose second takes `factor` real ones, from now on.
    [[nodiscard]] static Clock slowed(double factor) noexcept {
        Clock clock;
        clock.origin_ = factor == 1 ? never : monotonic_now();
        clock.factor_ = factor;
        return clock;
    }

    /// Threads: any in real time; the scheduler's in virtual time. Realtime: safe.
    [[nodiscard]] Time now() const noexcept { return is_virtual_ ? virtual_now_ : from_monotonic(monotonic_now()); }
    /// These change nothing unless it is slowed. Threads: any. Realtime: safe.
    [[nodiscard]] Time from_monotonic(Time time) const noexcept {
        return origin_ == never ? time : origin_ + std::chrono::floor<Duration>((time - origin_) / factor_);
    }
    [[nodiscard]] Time to_monotonic(Time time) const noexcept {
        if (origin_ == never || time == never || time < origin_) return time;
        return origin_ + std::chrono::ceil<Duration>(std::min((time - origin_) * factor_, longest_wait * 1.0));
    }

    /// How long the calling thread has had a core. Threads: as now(). Realtime: safe, but a system call.
    [[nodiscard]] Duration thread_time() const noexcept {
        if (is_virtual_) return virtual_thread_time_;
        timespec used{};
        ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        return std::chrono::floor<Duration>(to_duration(used) / factor_);
    }

    /// Virtual time never goes back. Threads: the scheduler's.
    void advance_to(Time time) noexcept {
        if (time > virtual_now_) virtual_now_ = time;
    }
    void set_thread_time(Duration used) noexcept { virtual_thread_time_ = used; }

private:
    bool is_virtual_ = false;
    Time virtual_now_{};
    Duration virtual_thread_time_{};
    Time origin_ = never;  // unless it is slowed
    double factor_ = 1;
};

}  // namespace executor
