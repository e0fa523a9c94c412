#pragma once

#include <cstdint>
#include <optional>

#include <executor/codec/detail/protection.hpp>
#include <executor/codec/frame.hpp>

/// Counters and checksums. Everything here is realtime-safe if the user's function is. A config must outlive its users.
namespace executor::can {

/// Writes `counter` and then the checksum. Threads: any.
void protect(const detail::ProtectionConfig& config, std::uint32_t counter, Frame& frame) noexcept;

/// Threads: any.
[[nodiscard]] constexpr std::uint32_t counter_after(const detail::ProtectionConfig& config,
                                                    std::uint32_t counter) noexcept {
    return counter >= config.counter_max ? 0 : counter + 1;
}

/// Protects the frames of one message. Threads: one at a time.
class ProtectionSender {
public:
    explicit ProtectionSender(const detail::ProtectionConfig& config) noexcept
        : config_{&config}, counter_{config.method == detail::Checksum::e2e_profile_2 ? 1U : 0U} {}

    /// Uses the same counter until sent(), so a frame that the bus refused leaves no gap.
    void fill(Frame& frame) const noexcept { protect(*config_, counter_, frame); }
    void sent() noexcept { counter_ = counter_after(*config_, counter_); }
    [[nodiscard]] std::uint32_t counter() const noexcept { return counter_; }

private:
    const detail::ProtectionConfig* config_;
    std::uint32_t counter_;
};

struct Verdict {
    enum class Kind : std::uint8_t {
        ok,
        lost,      ///< it is sound, but frames before it are missing
        repeated,  ///< its counter has been seen
        late,      ///< a later frame came first, or its counter is out of order
        corrupt,   ///< its checksum, data id or length is wrong, or its counter is above the highest
    };

    Kind kind = Kind::ok;
    std::uint32_t lost = 0;  ///< how many are missing

    /// Whether the frame is sound, and newer than all before it.
    [[nodiscard]] bool usable() const noexcept { return kind == Kind::ok || kind == Kind::lost; }
    friend bool operator==(const Verdict&, const Verdict&) = default;
};

/// Judges the frames of one message. Threads: one at a time.
class ProtectionChecker {
public:
    explicit ProtectionChecker(const detail::ProtectionConfig& config) noexcept : config_{&config} {}

    /// Two successive counters far out of order are taken for a sender that has restarted: the second is usable.
    [[nodiscard]] Verdict check(const Frame& frame) noexcept;

private:
    Verdict follow(std::uint32_t counter) noexcept;
    Verdict advance(std::uint32_t counter, std::uint64_t steps, std::uint64_t lost) noexcept;

    const detail::ProtectionConfig* config_;
    std::uint32_t newest_ = 0;
    std::uint32_t seen_ = 0;              // bit n: the counter n before newest_ has come; 0 until the first frame
    std::optional<std::uint32_t> stray_;  // the previous counter, if it was far out of order
};

}  // namespace executor::can
