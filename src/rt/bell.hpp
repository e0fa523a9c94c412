#pragma once

#include "src/core/runnable.hpp"
#include "src/rt/futex.hpp"

namespace executor::rt {

/// Lets one thread doze. A ring before the doze ends it at once.
class Bell final : public IWaker {
public:
    /// Also in a signal handler.
    void wake() noexcept override {
        has_rung_.store(1, std::memory_order_release);
        futex_wake(has_rung_, 1);
    }

    /// It may end early. Threads: one.
    void doze_until(Time deadline) noexcept {
        futex_wait(has_rung_, 0, deadline);
        has_rung_.exchange(0, std::memory_order_acq_rel);
    }

private:
    std::atomic<std::uint32_t> has_rung_{0};
};

}  // namespace executor::rt
