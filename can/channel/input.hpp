#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include <executor/channel/detail/config.hpp>

#include "can/codec/protection.hpp"
#include "src/core/clock.hpp"
#include "src/core/modes.hpp"
#include "src/monitor/counter.hpp"
#include "src/topic/topic.hpp"

namespace executor::can {

struct InputCounters {
    monitor::Counter complete;    ///< valid samples
    monitor::Counter incomplete;  ///< scans that ended with frames missing
    monitor::Counter timeouts;
    monitor::Counter too_short;  ///< frames
    monitor::Counter repeated;   ///< frames that their scan already had, or that came after it was over
    monitor::Counter ignored;    ///< frames for another node, and those that a tester has switched off
};

/// The frames of one protected message.
struct Guard {
    explicit Guard(const detail::ProtectionConfig& config) noexcept : checker{config} {}

    /// Counts the verdict. Returns whether the frame is to be used.
    [[nodiscard]] bool admits(const Frame& frame) noexcept;

    ProtectionChecker checker;
    monitor::Counter lost;
    monitor::Counter repeated;
    monitor::Counter late;
    monitor::Counter corrupt;
};

/// Turns the frames of one scan, or of one message, into samples. It judges by the frames' times of arrival, so a
/// late wake-up causes no timeout. Threads: the channel's. Realtime: safe, but for the constructor.
class Input {
public:
    /// No timeout is reported in the first second, while the other nodes start.
    static constexpr Duration grace = std::chrono::seconds{1};

    Input(const detail::InputConfig& config, ipc::Topic& topic, const Clock& clock)
        : config_{config},
          topic_{topic},
          clock_{clock},
          present_(config.is_raw ? 1 : config.messages.size() * std::max<std::size_t>(config.pages.size(), 1)),
          copies_(config.pages.empty() || config.counter ? 0 : config.messages.size()) {
        for (const auto& message : config.protections) guards_.emplace_back(message.protection);
    }

    /// Threads: set-up.
    void follow(Modes& modes) noexcept { modes_ = &modes; }
    void allow_muting() noexcept { is_selective_ = true; }
    void start(Time now) noexcept;
    /// After a switch. A timeout that the new mode watches counts from `now`.
    void enter_mode(unsigned mode, Time now) noexcept;

    /// Takes the frame of message `index`, read from the bus at `read`. Returns whether a sample was committed.
    bool accept(const Frame& frame, std::size_t index, Time read) noexcept;

    void warm_up() const noexcept;

    /// Ends what was due by `time`. Returns whether a sample was committed.
    bool expire(Time time) noexcept;

    [[nodiscard]] Time due() const noexcept { return std::min(scan_due_, timeout_due_); }
    /// Whether every frame is in a sample or in a counter. Threads: any, once the channel has stopped.
    [[nodiscard]] bool balances() const noexcept;
    [[nodiscard]] const detail::InputConfig& config() const noexcept { return config_; }
    /// From here on, threads: any.
    void mute(bool is_muted) noexcept { is_muted_.store(is_muted, std::memory_order_relaxed); }
    void set_destination(std::uint8_t address) noexcept { destination_.store(address, std::memory_order_relaxed); }
    /// Whether a watched timeout has come, and no valid sample since.
    [[nodiscard]] bool is_timed_out() const noexcept {
        return complete_at_timeout_.load(std::memory_order_relaxed) == counters_.complete.value();
    }
    [[nodiscard]] const InputCounters& counters() const noexcept { return counters_; }
    [[nodiscard]] const std::deque<Guard>& guards() const noexcept { return guards_; }

private:
    static constexpr std::uint64_t no_timeout = UINT64_MAX;

    [[nodiscard]] bool wants(const Frame& frame) const noexcept;
    bool take(const Frame& frame, std::size_t index, Time read) noexcept;
    bool replaces_page(const Frame& frame, std::size_t index) noexcept;
    void switch_mode(const Frame& frame, Time now) noexcept;
    void begin_scan(Time first_frame, std::optional<std::uint64_t> counter) noexcept;
    void end_scan() noexcept;
    bool abandon_scan() noexcept;
    void commit_invalid(Time first_frame, Time last_frame) noexcept;

    const detail::InputConfig& config_;
    ipc::Topic& topic_;
    const Clock& clock_;
    Modes* modes_ = nullptr;
    bool is_watched_ = executor::detail::has_mode(config_.timeout_modes, 0);
    bool is_selective_ = config_.destination.has_value();
    std::atomic<bool> is_muted_{false};
    std::atomic<std::uint8_t> destination_{config_.destination.value_or(0)};
    ipc::Slot* scan_ = nullptr;  // null between scans
    std::vector<bool> present_;
    std::vector<std::size_t> copies_;  // for each message, the pages that this scan has had and replaced
    std::size_t missing_ = 0;
    std::optional<std::uint64_t> counter_;
    std::optional<std::uint64_t> ended_counter_;
    Time first_frame_{};
    Time last_frame_{};
    Time scan_due_ = never;
    Time timeout_due_ = never;
    std::deque<Guard> guards_;
    InputCounters counters_;
    std::atomic<std::uint64_t> complete_at_timeout_{no_timeout};
    std::uint64_t frames_ = 0;
    std::uint64_t frames_abandoned_ = 0;  // with their scans
};

}  // namespace executor::can
