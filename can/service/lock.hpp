#pragma once

#include <executor/service/detail/config.hpp>

#include "can/transport/bytes.hpp"

namespace executor::can {

/// Seed and key. UDS and XCP share its count of wrong keys. Threads: one at a time. Realtime: unsafe.
class Lock {
public:
    enum class Verdict : std::uint8_t { opened, wrong, too_many, too_early };
    using Seed = std::vector<std::uint8_t>;

    /// With `is_repeatable`, every run has the same seeds, as a replay needs.
    Lock(const detail::UnlockConfig& config, bool is_repeatable) noexcept
        : config_{config}, is_repeatable_{is_repeatable} {}

    /// Fills `seed` unless it is still unused, so that asking again shows nothing new. Returns false during the delay.
    [[nodiscard]] bool offer(Seed& seed, Time now);
    /// Uses the seed up. `key` has the configured size.
    [[nodiscard]] Verdict try_key(Seed& seed, Bytes key, Time now);

    /// Since the last right key. They outlast a restart, or that would get round the delay.
    [[nodiscard]] std::uint8_t wrong_keys() const noexcept { return wrong_keys_; }
    void restore(std::uint8_t wrong_keys, Time now) noexcept;

    [[nodiscard]] const detail::UnlockConfig& config() const noexcept { return config_; }

private:
    detail::UnlockConfig config_;
    bool is_repeatable_;
    std::uint64_t seeds_ = 0;
    std::uint8_t wrong_keys_ = 0;
    Time delay_ends_{};
};

}  // namespace executor::can
