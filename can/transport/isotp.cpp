#include "can/transport/isotp.hpp"

#include <utility>

namespace executor::can {
namespace {

using namespace std::chrono_literals;
using Addressing = detail::IsoTpConfig::Addressing;

enum FrameType : std::uint8_t { single_frame, first_frame, consecutive_frame, flow_control };
enum FlowStatus : std::uint8_t { clear_to_send, wait, overflow };

constexpr std::size_t longest_short_form = 4095;
/// So that a peer cannot hold a connection for ever.
constexpr unsigned most_waits = 16;

constexpr std::size_t single_capacity(std::size_t frame_size, std::size_t offset) noexcept {
    return frame_size - offset - (frame_size > 8 ? 2 : 1);
}

/// Empty if it is none, or malformed.
Bytes single_payload(Bytes pdu, std::size_t offset) noexcept {
    const bool is_long = pdu.size() + offset > 8;
    if (pdu[0] >> 4U != single_frame || (is_long && pdu[0] != 0)) return {};
    const Bytes rest = pdu.subspan(is_long ? 2 : 1);
    const std::size_t size = pdu[is_long ? 1 : 0];
    return size <= rest.size() ? rest.first(size) : Bytes{};
}

Duration separation_of(std::uint8_t code) noexcept {
    return code >= 0xF1 && code <= 0xF9 ? (code - 0xF0) * 100us : std::min<int>(code, 0x7F) * 1000us;
}

/// Rounded up.
std::uint8_t code_of(Duration separation) noexcept {
    const auto steps = [&](Duration step) { return static_cast<std::uint64_t>((separation + step - 1ns) / step); };
    return byte_of(separation > 0ns && separation <= 900us ? 0xF0 + steps(100us) : std::min(steps(1ms), 0x7FUL));
}

}  // namespace

IsoTpJoiner::IsoTpJoiner(std::size_t longest, Duration n_cr, TransportCounters& counters)
    : longest_{longest}, n_cr_{n_cr}, counters_{counters} {
    message_.reserve(longest);
}

IsoTpJoiner::Step IsoTpJoiner::take(const Frame& frame, std::size_t offset) noexcept {
    expire(frame.time);
    if (frame.length <= offset || frame.remote) return ignore();
    const Bytes pdu = bytes_of(frame).subspan(offset);
    const unsigned type = pdu[0] >> 4U;
    if (type == flow_control) return Step::ignored;
    const Step step = type <= first_frame ? take_first(pdu, offset) : take_consecutive(pdu);
    if (step == Step::began || step == Step::went_on) wait_from(frame.time);
    if (step == Step::complete) counters_.received.add();
    return step;
}

IsoTpJoiner::Step IsoTpJoiner::take_first(Bytes pdu, std::size_t offset) noexcept {
    const bool is_single = pdu[0] >> 4U == single_frame;
    if (!is_single && pdu.size() + offset < 8) return ignore();
    Bytes payload = is_single ? single_payload(pdu, offset) : pdu.subspan(2);
    std::size_t size = is_single ? payload.size() : big_endian(pdu.first(2)) & 0xFFFU;
    if (!is_single && size == 0) {
        size = big_endian(payload.first(4));
        payload = payload.subspan(4);
        if (size <= longest_short_form) return ignore();
    }
    if (size <= (is_single ? 0 : single_capacity(pdu.size() + offset, offset))) return ignore();
    interrupt();
    if (size > longest_) {
        counters_.refused.add();
        return is_single ? Step::ignored : Step::too_long;
    }
    message_.assign(payload.begin(), payload.end());
    size_ = size;
    frame_size_ = pdu.size();
    sequence_ = 1;
    return is_single ? Step::complete : Step::began;
}

IsoTpJoiner::Step IsoTpJoiner::take_consecutive(Bytes pdu) noexcept {
    if (pdu[0] >> 4U != consecutive_frame || timeout_ == never) return ignore();
    const std::size_t count = std::min(size_ - message_.size(), frame_size_ - 1);
    if (pdu.size() <= count || pdu.size() > frame_size_) return ignore();
    if ((pdu[0] & 0xFU) != (sequence_++ & 0xFU)) {
        interrupt();
        return Step::ignored;
    }
    Packer{message_}.bytes(pdu.subspan(1, count));
    if (message_.size() < size_) return Step::went_on;
    timeout_ = never;
    return Step::complete;
}

IsoTpJoiner::Step IsoTpJoiner::ignore() noexcept {
    counters_.malformed.add();
    return Step::ignored;
}

void IsoTpJoiner::expire(Time now) noexcept {
    if (now < timeout_) return;
    counters_.timeouts.add();
    timeout_ = never;
}

void IsoTpJoiner::interrupt() noexcept {
    if (std::exchange(timeout_, never) != never) counters_.interrupted.add();
}

IsoTp::IsoTp(const detail::IsoTpConfig& config) : config_{config} { outgoing_.reserve(config.size); }

std::size_t IsoTp::offset() const noexcept { return config_.addressing == Addressing::extended ? 1 : 0; }

bool IsoTp::is_for(const detail::MessageId& id, std::uint8_t address, const Frame& frame) const noexcept {
    return id.matches(frame) && (offset() == 0 || frame.length == 0 || frame.data[0] == address);
}

std::optional<IsoTp::Message> IsoTp::take(const Frame& frame) noexcept {
    const bool is_physical = is_for(config_.receive, config_.address, frame);
    if (!is_physical && !(config_.functional && is_for(*config_.functional, config_.functional_address, frame)))
        return std::nullopt;
    expire(frame.time);
    const auto ignore = [&] {
        counters_.malformed.add();
        return std::nullopt;
    };
    if (frame.length <= offset() || frame.remote || (frame.fd && !config_.fd)) return ignore();
    const Bytes pdu = bytes_of(frame).subspan(offset());
    const bool is_fixed = config_.addressing == Addressing::fixed;
    const std::uint8_t source = is_fixed ? byte_of(frame.id) : 0;
    if (!is_physical) {
        const Bytes payload = single_payload(pdu, offset());
        if (payload.empty()) return ignore();
        counters_.received.add();
        return Message{payload, true, source};
    }
    if (pdu[0] >> 4U == flow_control) {
        const bool is_from_target = !is_fixed || source == target_.value_or(byte_of(config_.transmit.id, 1));
        if (state_ != State::waiting || pdu.size() < 3 || !is_from_target) return ignore();
        take_flow_control(pdu, frame.time);
        return std::nullopt;
    }
    if (is_receiving() && source != source_) return ignore();
    source_ = source;
    using enum IsoTpJoiner::Step;
    const IsoTpJoiner::Step step = joiner_.take(frame, offset());
    if (step != ignored && step != went_on) flow_status_.reset();
    if (step == too_long) flow_status_ = overflow;
    if (step == began || (step == went_on && ++frames_in_block_ == config_.block_size)) {
        flow_status_ = clear_to_send;
        frames_in_block_ = 0;
    }
    return step == complete ? std::optional{Message{joiner_.message(), false, source}} : std::nullopt;
}

void IsoTp::take_flow_control(Bytes pdu, Time time) noexcept {
    const unsigned status = pdu[0] & 0xFU;
    if (status == wait && ++waits_ <= most_waits) return void(flow_timeout_ = time + config_.n_bs);
    if (status != clear_to_send) return give_up(counters_.interrupted);
    state_ = State::sending;
    flow_timeout_ = never;
    block_left_ = pdu[1];
    separation_ = separation_of(pdu[2]);
    waits_ = 0;
}

void IsoTp::send(Bytes message, std::optional<std::uint8_t> to, bool is_functional) noexcept {
    const std::size_t longest = is_functional ? single_capacity(config_.fd ? 64 : 8, offset()) : config_.size;
    if (message.empty() || message.size() > std::min(longest, config_.size)) return counters_.refused.add();
    cancel();
    outgoing_.assign(message.begin(), message.end());
    state_ = State::sending;
    target_ = config_.addressing == Addressing::fixed ? to : std::nullopt;
    is_functional_ = is_functional && config_.functional;
    position_ = 0;
    block_left_ = waits_ = 0;
    separation_ = {};
}

void IsoTp::give_up(monitor::Counter& why) noexcept {
    why.add();
    state_ = State::idle;
    flow_timeout_ = never;
    if (polled_ == Polled::part) polled_ = Polled::nothing;
}

Time IsoTp::expire(Time now) noexcept {
    joiner_.expire(now);
    if (!is_receiving() && flow_status_ == clear_to_send) flow_status_.reset();
    if (now >= flow_timeout_) give_up(counters_.timeouts);
    return std::min(joiner_.timeout(), flow_timeout_);
}

Time IsoTp::due() const noexcept {
    if (flow_status_) return Time{};
    return state_ == State::sending ? last_left_ + separation_ : never;
}

Frame IsoTp::begin_frame(std::optional<std::uint8_t> to, bool is_functional) const noexcept {
    const detail::MessageId& id = is_functional ? *config_.functional : config_.transmit;
    Frame frame{.id = id.id, .extended = id.extended, .fd = config_.fd, .bit_rate_switch = config_.fd};
    if (to) frame.id = (frame.id & ~0xFF00U) | std::uint32_t{*to} << 8U;
    if (offset() > 0) append(frame, std::array{is_functional ? config_.functional_address : config_.peer_address});
    return frame;
}

void IsoTp::add_heading(Frame& frame) noexcept {
    const std::size_t size = outgoing_.size();
    if (position_ > 0) return append(frame, std::array{byte_of(consecutive_frame << 4U | (sequence_++ & 0xFU))});
    sequence_ = 1;
    if (size <= single_capacity(8, offset())) return append(frame, std::array{byte_of(size)});
    if (config_.fd && size <= single_capacity(64, offset()))
        return append(frame, std::array{byte_of(0), byte_of(size)});
    const std::size_t heading = first_frame << 12U | (size <= longest_short_form ? size : 0);
    append(frame, std::array{byte_of(heading, 1), byte_of(heading)});
    if (size > longest_short_form)
        append(frame, std::array{byte_of(size, 3), byte_of(size, 2), byte_of(size, 1), byte_of(size)});
}

Frame IsoTp::poll(Time /*now*/) noexcept {
    if (const auto status = std::exchange(flow_status_, std::nullopt)) {
        Frame frame = begin_frame(config_.addressing == Addressing::fixed ? std::optional{source_} : std::nullopt);
        append(frame,
               std::array{byte_of(flow_control << 4U | *status), config_.block_size, code_of(config_.separation)});
        pad(frame, config_.padding);
        polled_ = Polled::flow_control;
        return frame;
    }
    Frame frame = begin_frame(target_, is_functional_);
    add_heading(frame);
    const std::size_t count =
        std::min<std::size_t>(outgoing_.size() - position_, (config_.fd ? 64U : 8U) - frame.length);
    append(frame, Bytes{outgoing_}.subspan(position_, count));
    pad(frame, config_.padding);
    const bool ends_block = position_ == 0 || (block_left_ > 0 && --block_left_ == 0);
    position_ += count;
    // At once, since the answer can come before this frame is settled.
    state_ = position_ == outgoing_.size() ? State::idle : (ends_block ? State::waiting : State::sending);
    polled_ = state_ == State::idle ? Polled::end : Polled::part;
    return frame;
}

void IsoTp::settle(Time time, bool sent) noexcept {
    const Polled polled = std::exchange(polled_, Polled::nothing);
    if (polled == Polled::end) (sent ? counters_.sent : counters_.interrupted).add();
    if (polled == Polled::flow_control && is_receiving())
        sent ? joiner_.wait_from(std::max(time, joiner_.timeout() - config_.n_cr)) : joiner_.interrupt();
    if (polled != Polled::part) return;
    last_left_ = time;
    if (!sent) return give_up(counters_.interrupted);
    if (state_ == State::waiting && flow_timeout_ == never) flow_timeout_ = time + config_.n_bs;
}

detail::IsoTpConfig peer_of(const detail::IsoTpConfig& config) noexcept {
    detail::IsoTpConfig peer = config;
    peer.receive = {config.transmit.id, config.transmit.extended};
    peer.transmit = {config.receive.id, config.receive.extended};
    if (config.functional) peer.functional->mask = max_extended_id;
    std::swap(peer.address, peer.peer_address);
    peer.block_size = 0;
    peer.separation = {};
    return peer;
}

}  // namespace executor::can
