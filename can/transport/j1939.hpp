#pragma once

#include <bitset>
#include <functional>

#include "can/transport/protocol.hpp"
#include "src/core/spsc_ring.hpp"

/// SAE J1939-21 and -81. Threads: one at a time. Only the constructors allocate.
namespace executor::can::j1939 {

inline constexpr std::uint8_t global_address = 0xFF;
inline constexpr std::uint8_t null_address = 0xFE;
inline constexpr std::size_t longest_message = 1785;
/// Between the frames of a broadcast.
inline constexpr Duration broadcast_gap = std::chrono::milliseconds{50};

enum Pgn : std::uint32_t {
    acknowledgement = 0xE800,
    request = 0xEA00,
    data_transfer = 0xEB00,
    connection_management = 0xEC00,
    address_claimed = 0xEE00,
    active_faults = 0xFECA,
    earlier_faults = 0xFECB
};

/// Whether its frames name a destination.
[[nodiscard]] constexpr bool is_directed(std::uint32_t pgn) noexcept { return byte_of(pgn, 1) < 240; }
[[nodiscard]] constexpr std::uint32_t pgn_of(std::uint32_t id) noexcept {
    return id >> 8U & (is_directed(id >> 8U) ? 0x3'FF00U : 0x3'FFFFU);
}
[[nodiscard]] constexpr std::uint8_t destination_of(std::uint32_t id) noexcept {
    return is_directed(id >> 8U) ? byte_of(id, 1) : global_address;
}
[[nodiscard]] constexpr std::size_t packets_for(std::size_t size) noexcept { return (size + 6) / 7; }

struct Heading {
    std::uint32_t pgn = 0;
    std::uint8_t source = 0;
    std::uint8_t destination = global_address;
    std::uint8_t priority = 6;

    [[nodiscard]] static constexpr Heading of(std::uint32_t id) noexcept {
        return {pgn_of(id), byte_of(id), destination_of(id), byte_of(id >> 26U)};
    }
    [[nodiscard]] constexpr std::uint32_t id() const noexcept {
        return std::uint32_t{priority} << 26U | (pgn | (is_directed(pgn) ? destination : 0U)) << 8U | source;
    }
    /// With as many of `bytes` as a Frame holds.
    [[nodiscard]] Frame frame(Bytes bytes) const noexcept;
};

struct Message {
    Heading heading;
    Bytes bytes;
};

/// Joins transfers. One that is addressed to `own` it also answers; to any other it only listens.
class Joiner final : public IFrameSource {
public:
    /// `wants` tells for a transfer's heading and size whether to join it.
    Joiner(std::size_t at_once, std::function<bool(const Heading&, std::size_t)> wants, TransportCounters& counters);

    /// The message lasts until the next call. Timeouts are judged by the frame's own time.
    [[nodiscard]] std::optional<Message> take(const Frame& frame, std::optional<std::uint8_t> own = std::nullopt);
    /// Ends what has waited too long. Returns when to call it again.
    Time expire(Time now) noexcept;
    /// Its address is lost, so it must answer no more.
    void fall_silent() noexcept;

    [[nodiscard]] Time due() const noexcept override { return answers_.size() > 0 ? Time{} : never; }
    [[nodiscard]] Frame poll(Time /*now*/) noexcept override { return *answers_.try_pop(); }

private:
    struct Transfer {
        Heading heading{};
        std::size_t size = 0;
        std::size_t next = 1;       // packet
        std::size_t block_end = 0;  // the last packet that was asked for
        std::size_t block_size = 0;
        bool is_answered = false;
        Time timeout = never;  // unless it is open
        std::array<std::uint8_t, longest_message> bytes{};
    };

    [[nodiscard]] Transfer* find(std::uint8_t source, std::uint8_t destination) noexcept;
    void take_management(const Heading& frame, Bytes data, Time time, bool is_ours);
    void open(const Heading& heading, Bytes data, Time time, bool is_answered);
    std::optional<Message> take_packet(Transfer& transfer, Bytes data, Time time) noexcept;
    void ask_for_block(Transfer& transfer, Time time) noexcept;
    void abort(Transfer& transfer, std::uint8_t reason, monitor::Counter& why) noexcept;
    void answer(const Heading& heading, std::array<std::uint8_t, 5> control) noexcept;

    std::function<bool(const Heading&, std::size_t)> wants_;
    TransportCounters& counters_;
    std::vector<Transfer> transfers_;
    SpscRing<Frame> answers_;
};

/// Sends one message at a time: in a frame, as a broadcast, or over a connection.
class Sender final : public IFrameSource {
public:
    explicit Sender(TransportCounters& counters) : counters_{counters} { bytes_.reserve(longest_message); }

    [[nodiscard]] bool is_idle() const noexcept { return state_ == State::idle; }
    /// Only when it is idle, and with no more than the longest message.
    void send(const Message& message);
    /// The peer's answers.
    void take(const Frame& frame) noexcept;
    Time expire(Time now) noexcept;
    void fall_silent() noexcept;

    [[nodiscard]] Time due() const noexcept override;
    [[nodiscard]] Frame poll(Time now) noexcept override;
    void settle(Time time, bool sent) noexcept override;

private:
    enum class State : std::uint8_t { idle, announcing, sending, waiting, aborting };

    [[nodiscard]] bool is_broadcast() const noexcept { return heading_.destination == global_address; }
    void take_clearance(Bytes data, Time time) noexcept;
    void abort(std::uint8_t reason, monitor::Counter& why) noexcept;
    void end(monitor::Counter& how) noexcept;

    TransportCounters& counters_;
    State state_ = State::idle;
    Heading heading_;
    std::vector<std::uint8_t> bytes_;
    std::size_t next_ = 1;
    std::size_t block_end_ = 0;
    unsigned clearances_ = 0;
    std::uint8_t reason_ = 0;
    bool has_polled_end_ = false;  // of a message that gets no answer
    bool has_polled_part_ = false;
    Time last_left_{};
    Time timeout_ = never;
};

/// Claims an address, defends it, and moves on to the next free one if a lower name takes it.
class AddressClaim final : public IFrameSource {
public:
    /// With no name, it has `first` and says nothing.
    AddressClaim(std::optional<std::uint64_t> name, std::uint8_t first, std::uint8_t last) noexcept
        : name_{name}, claimed_{first}, last_{last}, due_{name ? Time{} : never}, usable_{name ? never : Time{}} {}

    /// Another node's claim.
    void take(const Frame& frame) noexcept;
    /// A request for it, to that address.
    void take_request(std::uint8_t destination, Time time) noexcept;

    /// Nothing while a claim may still be contested, and after the last address is lost.
    [[nodiscard]] std::optional<std::uint8_t> address(Time now) const noexcept {
        return now >= usable_ ? std::optional{claimed_} : std::nullopt;
    }
    [[nodiscard]] Time usable_from() const noexcept { return usable_; }
    /// Threads: any.
    [[nodiscard]] std::uint64_t losses() const noexcept { return losses_.value(); }

    [[nodiscard]] Time due() const noexcept override { return due_; }
    [[nodiscard]] Frame poll(Time now) noexcept override;
    void settle(Time time, bool sent) noexcept override;

private:
    void announce(Time time) noexcept;

    std::optional<std::uint64_t> name_;
    std::uint8_t claimed_;
    std::uint8_t last_;
    std::uint8_t polled_ = null_address;
    std::bitset<256> taken_;
    Time due_;
    Time usable_;
    monitor::Counter losses_;
};

}  // namespace executor::can::j1939
