#pragma once

#include <span>

#include <executor/channel/detail/config.hpp>

#include "can/codec/protection.hpp"
#include "src/core/clock.hpp"
#include "src/core/modes.hpp"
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
    monitor::Counter out_of_mode;  ///< values that were not sent, since the mode has no such message, or it was muted
};

/// What it takes to send a message's substitute after its process has died.
struct SendingState {
    std::atomic<std::uint32_t> counter{0};  ///< of the next frame
    std::atomic<std::uint32_t> is_silent{0};
    std::atomic<std::uint32_t> id{0};  ///< not zero: in place of that of the tables
};

/// What one transmitted message should say, and when. Threads: one at a time, unless noted. Realtime: safe, but for the
/// constructor.
class Output {
public:
    enum Muting : std::uint8_t { by_tester = 1, without_address = 2 };

    Output(const detail::OutputConfig& config, ipc::Subscription& writes, std::span<monitor::Chain> chains)
        : config_{config}, writes_{writes}, chains_{chains} {
        if (config.protection != nullptr) own_state_.counter = protection_.emplace(*config.protection).counter();
        // A cyclic message is meant to carry only the latest value.
        if (!config.on_write) return;
        for (const std::size_t chain : config.chains)
            writes.carry({&chains[chain], &monitor::Chain::superseded, chain});
    }

    /// These four: set-up.
    void keep_state_in(SendingState& cell) noexcept {
        cell.counter = state_->counter.load();
        state_ = &cell;
    }
    void follow(const Modes& modes) noexcept {
        modes_ = &modes;
        can_rest_ = can_rest_ || config_.modes != detail::every_mode;
    }
    void allow_muting() noexcept { can_rest_ = true; }
    void start(Time now) noexcept;

    /// Takes in the latest write and its age. Returns the frame to send now, or null.
    [[nodiscard]] const Frame* poll(Time now) noexcept;

    /// The frame from poll() went to the bus at `now`, or was lost.
    void settle(Time now, bool sent) noexcept;

    /// Who has asked for it since the last call, if anyone has.
    [[nodiscard]] std::optional<std::uint8_t> take_request() noexcept;
    /// After poll(): what it says now, or null. That takes a counter of its protection.
    [[nodiscard]] const Frame* answer() noexcept;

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
    [[nodiscard]] Time due() const noexcept {
        if (has_queued_write()) return Time{};
        return is_silent() ? never : std::min(send_due(), expires_);
    }

    /// Whether each of so many writes was offered to the bus or counted. Threads: any, once its channel has stopped.
    [[nodiscard]] bool balances(std::uint64_t written) const noexcept;

    /// While this holds, every write counts as invalid. From here on, threads: any.
    void withhold(bool is_withheld) noexcept { is_withheld_.store(is_withheld, std::memory_order_relaxed); }
    /// It is then as if out of its modes. Wake its channel after each of these three.
    void mute(Muting why, bool is_muted) noexcept {
        is_muted ? mutings_.fetch_or(why, std::memory_order_relaxed)
                 : mutings_.fetch_and(~unsigned{why}, std::memory_order_release);
    }
    void set_source(std::uint8_t address) noexcept {
        state_->id.store((config_.id.id & ~0xFFU) | address, std::memory_order_relaxed);
    }
    /// Returns false while an earlier one is not taken.
    bool request(std::uint8_t requester) noexcept {
        int expected = no_one;
        return requester_.compare_exchange_strong(expected, requester, std::memory_order_relaxed);
    }
    [[nodiscard]] bool has_unsent_change() const noexcept;
    [[nodiscard]] std::uint64_t superseded() const noexcept;
    [[nodiscard]] const OutputCounters& counters() const noexcept { return counters_; }
    [[nodiscard]] const detail::OutputConfig& config() const noexcept { return config_; }

private:
    static constexpr int no_one = -1;

    [[nodiscard]] const Frame* present_frame() noexcept;
    [[nodiscard]] bool may_send() const noexcept;
    void count_protected() noexcept;
    const Frame* protect(const Frame& frame) noexcept;
    void take_write(Time now) noexcept;
    void follow_mode(Time now) noexcept;
    void begin_with_initial(Time now) noexcept;
    void set_silenced(bool is_silenced, Time now) noexcept;
    [[nodiscard]] bool is_silent() const noexcept { return is_silenced_ || !is_in_mode_; }
    [[nodiscard]] bool has_queued_write() const noexcept {
        return config_.queue != 0 && !unsent_ && !stopped_.load(std::memory_order_relaxed) && !writes_.empty();
    }
    [[nodiscard]] std::uint64_t frames_behind() const noexcept {
        return config_.queue != 0 && unsent_ ? value_->stamp.frames - 1U - position_ : 0;
    }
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
    SendingState own_state_;
    SendingState* state_ = &own_state_;
    const Modes* modes_ = nullptr;
    bool can_rest_ = false;
    std::atomic<unsigned> mutings_{0};
    std::atomic<int> requester_{no_one};
    bool is_in_mode_ = executor::detail::has_mode(config_.modes, 0);
    bool is_silenced_ = false;  // by its task
    bool sends_initial_ = false;
    std::uint32_t position_ = 0;  // among the frames of a queued write
    std::atomic<bool> is_protecting_{false};
    Frame protected_;
    OutputCounters counters_;
    monitor::Counter further_superseded_;  // frames of queued writes, beyond one for each
};

}  // namespace executor::can
