#pragma once

#include <executor/service/detail/config.hpp>

#include "can/transport/protocol.hpp"

/// ISO 15765-2. Threads: one at a time. Only the constructors allocate.
namespace executor::can {

/// Joins the frames of one sender. It sends nothing, so it can also listen to others.
class IsoTpJoiner {
public:
    enum class Step : std::uint8_t { ignored, began, too_long, went_on, complete };

    IsoTpJoiner(std::size_t longest, Duration n_cr, TransportCounters& counters);

    /// `offset` is 1 if the frame starts with an address. Flow control is ignored.
    Step take(const Frame& frame, std::size_t offset = 0) noexcept;
    /// After `complete`, until the next call of take().
    [[nodiscard]] Bytes message() const noexcept { return message_; }

    /// `never` between two messages.
    [[nodiscard]] Time timeout() const noexcept { return timeout_; }
    void wait_from(Time time) noexcept { timeout_ = time + n_cr_; }
    void expire(Time now) noexcept;
    void interrupt() noexcept;

private:
    Step take_first(Bytes pdu, std::size_t offset) noexcept;
    Step take_consecutive(Bytes pdu) noexcept;
    Step ignore() noexcept;

    std::size_t longest_;
    Duration n_cr_;
    TransportCounters& counters_;
    std::vector<std::uint8_t> message_;
    std::size_t size_ = 0;
    std::size_t frame_size_ = 0;  // of the first, which all but the last must have
    std::uint8_t sequence_ = 0;
    Time timeout_ = never;
};

/// One connection, in both directions at once.
class IsoTp final : public IFrameSource {
public:
    struct Message {
        Bytes bytes;  ///< until the next call of take(), and as long as the frame
        bool is_functional = false;
        std::uint8_t source = 0;  ///< with fixed addressing
    };

    explicit IsoTp(const detail::IsoTpConfig& config);

    /// Timeouts are judged by the frame's own time.
    [[nodiscard]] std::optional<Message> take(const Frame& frame) noexcept;
    /// Ends a message that is under way. With fixed addressing, `to` replaces the target of the configured id.
    /// An empty or too long one is refused, and counted.
    void send(Bytes message, std::optional<std::uint8_t> to = std::nullopt, bool is_functional = false) noexcept;

    /// Ends a message that is being sent.
    void cancel() noexcept {
        if (is_sending()) give_up(counters_.interrupted);
    }

    /// Ends what has waited too long. Returns when to call it again.
    Time expire(Time now) noexcept;

    [[nodiscard]] Time due() const noexcept override;
    [[nodiscard]] Frame poll(Time now) noexcept override;
    void settle(Time time, bool sent) noexcept override;

    [[nodiscard]] bool is_sending() const noexcept { return state_ != State::idle; }
    [[nodiscard]] bool awaits_flow_control() const noexcept { return state_ == State::waiting; }
    [[nodiscard]] bool is_receiving() const noexcept { return joiner_.timeout() != never; }
    /// Threads: any.
    [[nodiscard]] const TransportCounters& counters() const noexcept { return counters_; }

private:
    enum class State : std::uint8_t { idle, sending, waiting };
    enum class Polled : std::uint8_t { nothing, flow_control, part, end };

    [[nodiscard]] std::size_t offset() const noexcept;
    [[nodiscard]] bool is_for(const detail::MessageId& id, std::uint8_t address, const Frame& frame) const noexcept;
    [[nodiscard]] Frame begin_frame(std::optional<std::uint8_t> to, bool is_functional = false) const noexcept;
    void take_flow_control(Bytes pdu, Time time) noexcept;
    void add_heading(Frame& frame) noexcept;
    void give_up(monitor::Counter& why) noexcept;

    detail::IsoTpConfig config_;
    TransportCounters counters_;
    Polled polled_ = Polled::nothing;

    IsoTpJoiner joiner_{config_.size, config_.n_cr, counters_};
    std::uint8_t source_ = 0;
    unsigned frames_in_block_ = 0;
    std::optional<std::uint8_t> flow_status_;  // that is to be sent

    State state_ = State::idle;
    std::vector<std::uint8_t> outgoing_;
    std::optional<std::uint8_t> target_;
    bool is_functional_ = false;
    std::size_t position_ = 0;
    std::uint8_t sequence_ = 0;
    unsigned block_left_ = 0;  // 0: no limit
    unsigned waits_ = 0;
    Duration separation_{};
    Time last_left_{};
    Time flow_timeout_ = never;
};

/// The same connection, as its other end sees it.
[[nodiscard]] detail::IsoTpConfig peer_of(const detail::IsoTpConfig& config) noexcept;

}  // namespace executor::can
