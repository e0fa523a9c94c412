#pragma once

#include <cstdint>

#include <executor/core/time.hpp>

namespace executor {

/// Moves `release` past `now` in whole periods, which keeps its phase and leaves no burst to catch up.
/// Returns how many releases it passed. Threads: any. Realtime: safe.
[[nodiscard]] constexpr std::uint64_t advance_releases(Time& release, Duration period, Time now) noexcept {
    if (now < release) return 0;
    const auto passed = (now - release) / period + 1;
    release += passed * period;
    return static_cast<std::uint64_t>(passed);
}

}  // namespace executor
