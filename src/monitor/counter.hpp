#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace executor::monitor {

/// It orders nothing, and a reading may lag. Realtime: safe.
class Counter {
public:
    /// Threads: one writer at a time. With no locked instruction, the core need not wait for a cold cache line.
    void add(std::uint64_t count = 1) noexcept { value_.store(value() + count, std::memory_order_relaxed); }
    /// Threads: any, if no one calls add().
    void add_shared(std::uint64_t count = 1) noexcept { value_.fetch_add(count, std::memory_order_relaxed); }
    /// Threads: any.
    [[nodiscard]] std::uint64_t value() const noexcept { return value_.load(std::memory_order_relaxed); }

private:
    std::atomic<std::uint64_t> value_{0};
};

/// A reading, for a report.
struct NamedCount {
    std::string_view name;
    std::uint64_t value = 0;
    std::string_view loss{};  ///< what it means, if it is one
};

}  // namespace executor::monitor
