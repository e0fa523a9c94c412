#pragma once

#include <map>

#include "can/codec/decoder.hpp"
#include "can/transport/isotp.hpp"
#include "can/transport/j1939.hpp"

namespace executor::ctl {

/// Joins the transfers of one recorded bus. Threads: one. Realtime: unsafe.
class Transfers {
public:
    Transfers() = default;
    Transfers(const Transfers&) = delete;
    Transfers& operator=(const Transfers&) = delete;

    [[nodiscard]] static bool is_j1939(const can::Frame& frame) noexcept {
        const std::uint32_t pgn = can::j1939::pgn_of(frame.id);
        return frame.extended && (pgn == can::j1939::data_transfer || pgn == can::j1939::connection_management);
    }
    /// The ids that ISO 15765-4 keeps for diagnostics.
    [[nodiscard]] static bool is_diagnostic(const can::Frame& frame) noexcept {
        return frame.extended ? frame.id >> 17U == 0x18DA'0000U >> 17U : frame.id >= 0x7DF && frame.id <= 0x7EF;
    }

    /// The message that this frame completes, if `decoder` knows it. It has the priority of its definition.
    [[nodiscard]] std::optional<can::Frame> join_j1939(const can::Frame& frame, const can::dbc::Decoder& decoder) {
        if (!j1939_)
            j1939_.emplace(
                64, [](const auto&, std::size_t) { return true; }, counters_);
        auto message = j1939_->take(frame);
        for (std::uint8_t priority = 0; message && priority < 8; ++priority) {
            message->heading.priority = priority;
            const can::dbc::Message* const known = decoder.find(message->heading.frame({}));
            if (known == nullptr) continue;
            message->heading.priority = can::j1939::Heading::of(known->id).priority;
            can::Frame whole = message->heading.frame(message->bytes);
            whole.time = frame.time;
            return whole;
        }
        return std::nullopt;
    }

    /// The message that this frame completes, or nothing. It lasts until the next call.
    [[nodiscard]] can::Bytes join_isotp(const can::Frame& frame, bool has_address_byte) {
        constexpr std::size_t most_senders = 256;
        const std::uint64_t sender = can::arbitration_key(frame.id, frame.extended) |
                                     (has_address_byte ? std::uint64_t{frame.data[0]} << 32U : 0);
        if (isotp_.size() == most_senders && !isotp_.contains(sender)) {
            const auto idlest =
                std::ranges::max_element(isotp_, {}, [](const auto& each) { return each.second.timeout(); });
            idlest->second.interrupt();
            isotp_.erase(idlest);
        }
        can::IsoTpJoiner& joiner = isotp_.try_emplace(sender, 0xFFFF, std::chrono::seconds{5}, counters_).first->second;
        return joiner.take(frame, has_address_byte ? 1 : 0) == can::IsoTpJoiner::Step::complete ? joiner.message()
                                                                                                : can::Bytes{};
    }

    /// At the log's end: those that began, and did not come whole.
    [[nodiscard]] std::uint64_t count_broken() {
        constexpr Time end = never - Duration{1};
        if (j1939_) j1939_->expire(end);
        for (auto& [sender, joiner] : isotp_) joiner.expire(end);
        return counters_.interrupted.value() + counters_.timeouts.value() + counters_.refused.value();
    }

private:
    can::TransportCounters counters_;
    std::optional<can::j1939::Joiner> j1939_;
    std::map<std::uint64_t, can::IsoTpJoiner> isotp_;
};

}  // namespace executor::ctl
