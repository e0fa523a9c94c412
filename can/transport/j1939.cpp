#include "can/transport/j1939.hpp"

#include <utility>

namespace executor::can::j1939 {
namespace {

using namespace std::chrono_literals;

enum Control : std::uint8_t {
    request_to_send = 16,
    clear_to_send = 17,
    end_of_message = 19,
    broadcast_announce = 32,
    connection_abort = 255
};
enum Reason : std::uint8_t {
    is_busy = 1,
    has_no_room = 2,
    timed_out = 3,
    cleared_while_sending = 4,
    too_many_repeats = 5,
    bad_sequence = 7,
    repeated_sequence = 8
};

constexpr Duration packet_timeout = 750ms;   // T1
constexpr Duration answer_timeout = 1250ms;  // T2 and T3
constexpr Duration hold_timeout = 1050ms;    // T4
/// Beyond one for each packet, so that a peer cannot hold a connection for ever.
constexpr unsigned most_spare_clearances = 32;
constexpr std::uint8_t transport_priority = 7;

Frame management_frame(std::uint32_t pgn, std::uint8_t from, std::uint8_t to, std::array<std::uint8_t, 5> control) {
    Frame frame = Heading{connection_management, from, to, transport_priority}.frame(control);
    append(frame, std::array{byte_of(pgn), byte_of(pgn, 1), byte_of(pgn, 2)});
    return frame;
}

}  // namespace

Frame Heading::frame(Bytes bytes) const noexcept {
    Frame frame{.id = id(), .extended = true};
    append(frame, bytes.first(std::min(bytes.size(), frame.data.size())));
    return frame;
}

Joiner::Joiner(std::size_t at_once, std::function<bool(const Heading&, std::size_t)> wants, TransportCounters& counters)
    : wants_{std::move(wants)}, counters_{counters}, transfers_(at_once), answers_{2 * at_once} {}

Joiner::Transfer* Joiner::find(std::uint8_t source, std::uint8_t destination) noexcept {
    for (Transfer& transfer : transfers_) {
        if (transfer.timeout != never && transfer.heading.source == source &&
            transfer.heading.destination == destination)
            return &transfer;
    }
    return nullptr;
}

std::optional<Message> Joiner::take(const Frame& frame, std::optional<std::uint8_t> own) {
    const Heading heading = Heading::of(frame.id);
    if (!frame.extended || frame.error || (heading.pgn != data_transfer && heading.pgn != connection_management))
        return std::nullopt;
    expire(frame.time);
    const bool is_whole = frame.length == 8 && !frame.remote;
    if (is_whole && heading.pgn == connection_management) {
        take_management(heading, bytes_of(frame), frame.time, heading.destination == own);
    } else if (Transfer* const transfer = is_whole ? find(heading.source, heading.destination) : nullptr) {
        return take_packet(*transfer, bytes_of(frame), frame.time);
    } else if (!is_whole || heading.destination == own) {
        counters_.malformed.add();
    }
    return std::nullopt;
}

void Joiner::take_management(const Heading& frame, Bytes data, Time time, bool is_ours) {
    const Heading heading{little_endian(data.subspan(5)), frame.source, frame.destination};
    if (data[0] == (frame.destination == global_address ? broadcast_announce : request_to_send))
        return open(heading, data, time, is_ours);
    // These can come from either end of a connection.
    for (Transfer* transfer : {find(frame.source, frame.destination), find(frame.destination, frame.source)}) {
        if (transfer == nullptr || transfer->heading.pgn != heading.pgn) continue;
        if (data[0] == connection_abort) {
            transfer->timeout = never;
            counters_.interrupted.add();
        } else if (data[0] == clear_to_send && !transfer->is_answered) {
            if (data[1] > 0 && data[2] > 0) transfer->next = std::min<std::size_t>(transfer->next, data[2]);
            transfer->timeout = time + answer_timeout;
        }
    }
}

void Joiner::open(const Heading& heading, Bytes data, Time time, bool is_answered) {
    const std::size_t size = little_endian(data.subspan(1, 2));
    const auto refuse = [&](std::uint8_t reason) {
        counters_.refused.add();
        if (is_answered) answer(heading, {connection_abort, reason, 0xFF, 0xFF, 0xFF});
    };
    if (size <= 8 || size > longest_message || data[3] != packets_for(size) || heading.pgn > 0x3'FFFF)
        return counters_.malformed.add();
    if (Transfer* const earlier = find(heading.source, heading.destination)) {
        if (is_answered && earlier->heading.pgn != heading.pgn) return refuse(is_busy);
        earlier->timeout = never;
        counters_.interrupted.add();
    }
    if (!wants_(heading, size)) return is_answered ? refuse(has_no_room) : void();
    const auto transfer = std::ranges::find(transfers_, never, &Transfer::timeout);
    if (transfer == transfers_.end()) return refuse(is_busy);
    transfer->heading = heading;
    transfer->size = size;
    transfer->next = 1;
    transfer->block_size = data[4] == 0 ? 0xFF : data[4];
    transfer->is_answered = is_answered;
    transfer->timeout = time + (heading.destination == global_address ? packet_timeout : answer_timeout);
    if (is_answered) ask_for_block(*transfer, time);
}

std::optional<Message> Joiner::take_packet(Transfer& transfer, Bytes data, Time time) noexcept {
    const bool is_broadcast = transfer.heading.destination == global_address;
    if (data[0] != transfer.next) {
        // On another node's connection, the receiver may still ask for what is missing.
        if (transfer.is_answered || is_broadcast)
            abort(transfer, data[0] < transfer.next ? repeated_sequence : bad_sequence, counters_.interrupted);
        return std::nullopt;
    }
    std::ranges::copy(data.subspan(1), transfer.bytes.begin() + 7 * (transfer.next - 1));
    transfer.timeout = time + (transfer.is_answered || is_broadcast ? packet_timeout : answer_timeout);
    if (transfer.next++ < packets_for(transfer.size)) {
        if (transfer.is_answered && transfer.next > transfer.block_end) ask_for_block(transfer, time);
        return std::nullopt;
    }
    transfer.timeout = never;
    counters_.received.add();
    if (transfer.is_answered)
        answer(transfer.heading, {end_of_message, byte_of(transfer.size), byte_of(transfer.size, 1), data[0], 0xFF});
    return Message{transfer.heading, Bytes{transfer.bytes}.first(transfer.size)};
}

void Joiner::ask_for_block(Transfer& transfer, Time time) noexcept {
    constexpr std::size_t most = 16;  // so that all senders together fit the endpoint's queue
    const std::size_t count = std::min({transfer.block_size, most, packets_for(transfer.size) + 1 - transfer.next});
    transfer.block_end = transfer.next + count - 1;
    transfer.timeout = time + answer_timeout;
    answer(transfer.heading, {clear_to_send, byte_of(count), byte_of(transfer.next), 0xFF, 0xFF});
}

void Joiner::abort(Transfer& transfer, std::uint8_t reason, monitor::Counter& why) noexcept {
    transfer.timeout = never;
    why.add();
    if (transfer.is_answered) answer(transfer.heading, {connection_abort, reason, 0xFF, 0xFF, 0xFF});
}

/// With no room for it, the peer or this end times out, which is counted.
void Joiner::answer(const Heading& heading, std::array<std::uint8_t, 5> control) noexcept {
    static_cast<void>(answers_.try_push(management_frame(heading.pgn, heading.destination, heading.source, control)));
}

Time Joiner::expire(Time now) noexcept {
    Time next = never;
    for (Transfer& transfer : transfers_) {
        if (now >= transfer.timeout) abort(transfer, timed_out, counters_.timeouts);
        next = std::min(next, transfer.timeout);
    }
    return next;
}

void Joiner::fall_silent() noexcept {
    for (Transfer& transfer : transfers_) {
        if (transfer.is_answered && std::exchange(transfer.timeout, never) != never) counters_.interrupted.add();
    }
    while (answers_.try_pop()) {
    }
}

void Sender::send(const Message& message) {
    heading_ = message.heading;
    bytes_.assign(message.bytes.begin(), message.bytes.end());
    state_ = State::announcing;
    next_ = 1;
    block_end_ = packets_for(bytes_.size());
    clearances_ = 0;
}

void Sender::take(const Frame& frame) noexcept {
    const Heading heading = Heading::of(frame.id);
    const Bytes data = bytes_of(frame);
    if (!frame.extended || frame.remote || heading.pgn != connection_management || data.size() != 8) return;
    expire(frame.time);
    if ((state_ != State::sending && state_ != State::waiting) || is_broadcast() ||
        heading.source != heading_.destination || heading.destination != heading_.source ||
        little_endian(data.subspan(5)) != heading_.pgn)
        return;
    if (data[0] == connection_abort) end(counters_.interrupted);
    if (data[0] == clear_to_send) take_clearance(data, frame.time);
    if (data[0] == end_of_message && next_ > packets_for(bytes_.size())) end(counters_.sent);
}

void Sender::take_clearance(Bytes data, Time time) noexcept {
    const std::size_t packets = packets_for(bytes_.size());
    if (state_ == State::sending) return abort(cleared_while_sending, counters_.interrupted);
    if (++clearances_ > packets + most_spare_clearances) return abort(too_many_repeats, counters_.interrupted);
    if (data[1] == 0) return void(timeout_ = time + hold_timeout);
    if (data[2] == 0 || data[2] > packets) return abort(bad_sequence, counters_.interrupted);
    next_ = data[2];
    block_end_ = std::min(packets, next_ + data[1] - 1);
    state_ = State::sending;
    timeout_ = never;
}

void Sender::end(monitor::Counter& how) noexcept {
    how.add();
    state_ = State::idle;
    timeout_ = never;
    has_polled_part_ = false;
}

void Sender::abort(std::uint8_t reason, monitor::Counter& why) noexcept {
    end(why);
    state_ = State::aborting;
    reason_ = reason;
}

Time Sender::expire(Time now) noexcept {
    if (now >= timeout_) abort(timed_out, counters_.timeouts);
    return timeout_;
}

void Sender::fall_silent() noexcept {
    if (state_ != State::idle && state_ != State::aborting) end(counters_.interrupted);
    state_ = State::idle;
}

Time Sender::due() const noexcept {
    if (state_ == State::idle || state_ == State::waiting) return never;
    return state_ == State::sending && is_broadcast() ? last_left_ + broadcast_gap : Time{};
}

Frame Sender::poll(Time /*now*/) noexcept {
    const auto manage = [&](std::array<std::uint8_t, 5> control) {
        return management_frame(heading_.pgn, heading_.source, heading_.destination, control);
    };
    const std::size_t size = bytes_.size();
    const State state = std::exchange(state_, State::idle);
    if (state == State::aborting) return manage({connection_abort, reason_, 0xFF, 0xFF, 0xFF});
    has_polled_end_ = size <= 8 || (state == State::sending && is_broadcast() && next_ == block_end_);
    has_polled_part_ = !has_polled_end_;
    if (size <= 8) return heading_.frame(bytes_);
    const bool awaits_peer = !is_broadcast() && (state == State::announcing || next_ == block_end_);
    if (has_polled_part_) state_ = awaits_peer ? State::waiting : State::sending;
    if (state == State::announcing) {
        return manage({is_broadcast() ? broadcast_announce : request_to_send, byte_of(size), byte_of(size, 1),
                       byte_of(packets_for(size)), 0xFF});
    }
    Frame frame = Heading{data_transfer, heading_.source, heading_.destination, transport_priority}.frame(
        std::array{byte_of(next_)});
    const Bytes rest = Bytes{bytes_}.subspan(7 * (next_++ - 1));
    append(frame, rest.first(std::min<std::size_t>(rest.size(), 7)));
    pad(frame, 0xFF);
    return frame;
}

void Sender::settle(Time time, bool sent) noexcept {
    last_left_ = time;
    if (std::exchange(has_polled_end_, false)) (sent ? counters_.sent : counters_.interrupted).add();
    if (!std::exchange(has_polled_part_, false)) return;
    if (!sent) return end(counters_.interrupted);
    if (state_ == State::waiting && timeout_ == never) timeout_ = time + answer_timeout;
}

void AddressClaim::take(const Frame& frame) noexcept {
    const std::uint8_t source = byte_of(frame.id);
    if (!name_ || frame.length != 8 || frame.remote || source >= null_address) return;
    const auto rival = little_endian<std::uint64_t>(bytes_of(frame));
    if (source == claimed_ && *name_ < rival) return announce(frame.time);
    taken_.set(source);
    if (source != claimed_) return;
    losses_.add();
    while (claimed_ <= last_ && taken_[claimed_]) ++claimed_;
    if (claimed_ > last_) claimed_ = null_address;
    usable_ = never;
    announce(frame.time);
}

void AddressClaim::take_request(std::uint8_t destination, Time time) noexcept {
    if (name_ && (destination == global_address || (destination == claimed_ && claimed_ != null_address)))
        announce(time);
}

void AddressClaim::announce(Time time) noexcept {
    // All that have no address send with one id, so each waits for a time that follows from its name.
    const auto slots = static_cast<int>(claimed_ == null_address ? *name_ * 0x9E37'79B9'7F4A'7C15U >> 56U : 0);
    due_ = std::min(due_, time + slots * 600us);
}

Frame AddressClaim::poll(Time /*now*/) noexcept {
    due_ = never;
    Frame frame = Heading{address_claimed, polled_ = claimed_}.frame({});
    for (std::size_t i = 0; i < 8; ++i) append(frame, std::array{byte_of(*name_, i)});
    return frame;
}

void AddressClaim::settle(Time time, bool sent) noexcept {
    if (polled_ != claimed_ || claimed_ == null_address || usable_ != never) return;
    if (!sent) return void(due_ = std::min(due_, time + 250ms));
    // The others are given out by function, so their nodes may begin at once.
    usable_ = time + (claimed_ >= 128 && claimed_ <= 247 ? 250ms : 0ms);
}

}  // namespace executor::can::j1939
