#pragma once

#include <atomic>
#include <cstdint>

namespace executor {

/// Lets one thread at a time do a shared job. No one waits: a thread that is turned away leaves its work to the holder,
/// who learns of it. Threads: any. Realtime: safe, wait-free.
class Turn {
public:
    [[nodiscard]] bool take() noexcept { return claims_.fetch_add(1, std::memory_order_acq_rel) == 0; }
    /// Returns whether anyone was turned away meanwhile.
    [[nodiscard]] bool end() noexcept { return claims_.exchange(0, std::memory_order_acq_rel) > 1; }

private:
    std::atomic<std::uint64_t> claims_{0};
};

}  // namespace executor
