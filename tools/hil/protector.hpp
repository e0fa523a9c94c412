#pragma once

#include <functional>

#include "can/codec/protection.hpp"

namespace executor::hil {

/// Lets counters and checksums work on a message whose checksum is a function in the system's program. Threads: one.
class Protector {
public:
    using AskProgram = std::function<std::uint64_t(std::size_t channel, const can::Frame& frame)>;

    Protector(const can::detail::ProtectionConfig& config, std::size_t channel, AskProgram ask)
        : config_{config}, channel_{channel}, ask_{std::move(ask)} {
        // A plain pointer has no room for more, hence `current`.
        config_.function = [](const can::Frame& frame) { return current->ask_(current->channel_, frame); };
    }
    Protector(const Protector&) = delete;
    Protector& operator=(const Protector&) = delete;

    /// `count` is the number of frames before.
    void fill(std::uint64_t count, can::Frame& frame) const {
        current = this;
        can::protect(config_, static_cast<std::uint32_t>(count % (std::uint64_t{config_.counter_max} + 1)), frame);
    }
    void spoil(can::Frame& frame) const {
        can::detail::write_raw(frame.data.data(), config_.checksum,
                               can::detail::read_raw(frame.data.data(), config_.checksum) ^ 1U);
    }
    [[nodiscard]] can::Verdict check(const can::Frame& frame) {
        current = this;
        return checker_.check(frame);
    }

private:
    static inline thread_local const Protector* current = nullptr;

    can::detail::ProtectionConfig config_;
    std::size_t channel_;
    AskProgram ask_;
    can::ProtectionChecker checker_{config_};
};

}  // namespace executor::hil
