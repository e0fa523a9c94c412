#pragma once

/// The run-time API's priorities, for pool tasks and GPU work alike: 0 low to 3 critical.
/// Threads: any. Realtime: safe.
namespace executor {

inline constexpr int normal_priority = 1;
inline constexpr int highest_priority = 3;

[[nodiscard]] constexpr bool is_priority(int priority) noexcept {
    return priority >= 0 && priority <= highest_priority;
}

}  // namespace executor
