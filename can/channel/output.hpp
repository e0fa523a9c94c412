#pragma once

#include <span>

#include <executor/channel/detail/config.hpp>

#include "can/codec/protection.hpp"
#include "src/core/clock.hpp"
#include "src/monitor/chain.hpp"
#include "src/monitor/counter.hpp"
#include "src/topic/topic.hpp"

namespace executor::can {

struct OutputCounters {
    monitor::Counter sent;  ///< substitutes included
    monitor::Counter substitutes;
    monitor::Counter superseded;  ///< on-write values that were replaced, or grew too old, before they could leave
    monitor::Counter failed;      ///< frames that the bus refused for good
    monitor::Counter missed_periods;
};

/// What one transmitted message should say, and when. Threads: one at a time, unless noted. Realtime: safe, but for the
/// constructor.
class Output {
public:
    Output(const detail::OutputConfig& config, ipc::Subscription& writes, std::span<monitor::Chain> chains)
        : config_{config}, writes_{writes}, chains_{chains} {
        if (config.protection != nullptr) own_counter_ = protection_.emplace(*config.protection).counter();
        // A cyclic message is meant to carry only the latest value.
        if (!config.on_write) return;
        for (const std::size_t chain : config.chains)
            writes.carry({&chains[chain], &monitor::Chain::superseded, chain});
    }

    /// From now on `cell` holds the counter of the next frame. Threads: set-up.
    void show_counter_in(std::atomic<std::uint32_t>& cell) noexcept {
        cell = next_counter_->load();
        next_counter_ = &cell;
    }
    void start(Time now) noexcept;

    /// Takes in the latest write and its age. Returns the frame to send now, or null.
    [[nodiscard]] const Frame* poll(Time now) noexcept;

    /// The frame from poll() went to the bus at `now`, or was lost.
    void settle(Time now, bool sent) noexcept;

    /// From now on the only frame due is the substitute, once and at once.
    void stop() noexcept;

    /// The substitute, made with no state that a thread which died in this object could have torn. Nothing if there is
    /// none, or if that thread is in its checksum function. Threads: one, also in a signal handler.
    [[nodiscard]] std::optional<Frame> last_frame() const noexcept;
    void count_last_frame(bool sent) noexcept;
    [[nodiscard]] bool calls_users_code() const noexcept {
        return config_.protection != nullptr && config_.protection->function != nullptr;
    }

    /// When poll() may next have a frame.
    [[nodiscard]] Time due() const noexcept { return std::min(send_due(), expires_); }

    /// Whether each of so many writes was offered to the bus or counted. Threads: any, once its channel has stopped.
    [[nodiscard]] bool balances(std::uint64_t written) const noexcept;

    /// While this holds, every write counts as invalid. From here on, threads: any.
    void withhold(bool is_withheld) noexcept { is_withheld_.store(is_withheld, std::memory_order_relaxed); }
    [[nodiscard]] bool has_unsent_change() const noexcept;
    [[nodiscard]] std::uint64_t superseded() const noexcept;
    [[nodiscard]] const OutputCounters& counters() const noexcept { return counters_; }
    [[nodiscard]] const detail::OutputConfig& config() const noexcept { return config_; }

private:
    const Frame* protect(const Frame& frame) noexcept;
    void take_write() noexcept;
    void replace(ipc::Slot* value) noexcept;
    void drop_value() noexcept;
    void advance_period(Time now) noexcept;
    [[nodiscard]] Time send_due() const noexcept;

    const detail::OutputConfig& config_;
    ipc::Subscription& writes_;
    std::span<monitor::Chain> chains_;
    ipc::Slot* value_ = nullptr;        // null: the substitute, or silence
    bool unsent_ = false;               // the value has not left yet
    std::atomic<bool> changed_{false};  // to be sent without waiting for the period
    Time period_due_ = never;
    Time gap_ends_{};
    Time expires_ = never;
    std::atomic<bool> stopped_{false};
    std::atomic<bool> is_withheld_{false};
    bool was_withheld_ = false;
    std::uint64_t settled_ = 0;  // writes that were offered to the bus, were invalid, or fell between two cycles
    std::optional<ProtectionSender> protection_;
    std::atomic<std::uint32_t> own_counter_{0};
    std::atomic<std::uint32_t>* next_counter_ = &own_counter_;
    std::atomic<bool> is_protecting_{false};
    Frame protected_;
    OutputCounters counters_;
};

}  // namespace executor::can
