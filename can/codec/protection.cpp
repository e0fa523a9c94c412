#include "can/codec/protection.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "can/codec/crc.hpp"
#include "src/core/hot_path.hpp"

namespace executor::can {
namespace {

using detail::Checksum;
using detail::DataIdMode;
using detail::ProtectionConfig;
using Bytes = std::span<const std::uint8_t>;

/// The furthest that a frame is taken to be overtaken, or sent again. Short counters allow a quarter of their cycle.
constexpr std::uint64_t longest_delay = 8;

/// Adds or XORs bytes, or nibbles for a checksum of four bits.
std::uint64_t fold(const ProtectionConfig& config, const Frame& frame) noexcept {
    const unsigned width = config.checksum.bits == 4 ? 4 : 8;
    std::uint64_t total = config.initial;
    const auto add = [&](std::uint32_t value) {
        for (; value != 0; value >>= width) {
            const std::uint64_t part = value & detail::low_bits(width);
            total = config.method == Checksum::additive ? total + part : total ^ part;
        }
    };
    for (const std::uint8_t byte : Bytes{frame.data.data(), config.length}) add(byte);
    if (config.include_id) add(frame.id);
    if (config.include_length) add(config.length);
    return config.invert ? ~total : total;
}

/// The bytes of `id` that the CRC of profile 1 begins with.
Bytes profile_1_prefix(DataIdMode mode, Bytes id, std::uint32_t counter) noexcept {
    if (mode == DataIdMode::low) return id.first(1);
    return mode == DataIdMode::alternating ? id.subspan(counter % 2, 1) : id;
}

EXECUTOR_HOT std::uint64_t checksum_of(const ProtectionConfig& config, std::uint32_t counter,
                                       const Frame& frame) noexcept {
    const Bytes data{frame.data.data(), config.length};
    const Bytes before = data.first(detail::bits_before(config.checksum) / 8);
    const Bytes after = data.subspan(detail::bytes_needed(config.checksum));
    const std::array id{
        static_cast<std::uint8_t>(config.data_id),
        static_cast<std::uint8_t>(config.data_id_mode == DataIdMode::nibble ? 0 : config.data_id >> 8U)};
    switch (config.method) {
        case Checksum::none: break;
        case Checksum::additive:
        case Checksum::exclusive_or: return fold(config, frame);
        case Checksum::function: return config.function(frame);
        case Checksum::e2e_profile_1:
            return crc8_e2e_profile_1.of(profile_1_prefix(config.data_id_mode, id, counter), before, after);
        case Checksum::e2e_profile_2: return crc8_h2f.of(before, after, Bytes{&config.data_id_list[counter % 16], 1});
        case Checksum::e2e_profile_5: return crc16_ccitt_false.of(before, after, id);
        case Checksum::crc8_sae_j1850: return crc8_sae_j1850.of(before, after);
        case Checksum::crc8_h2f: return crc8_h2f.of(before, after);
        case Checksum::crc16_ccitt_false: return crc16_ccitt_false.of(before, after);
        case Checksum::crc16_arc: return crc16_arc.of(before, after);
        case Checksum::crc32: return crc32.of(before, after);
        case Checksum::e2e_profile_4:
        case Checksum::crc32_p4: return crc32_p4.of(before, after);
        case Checksum::crc64_ecma: return crc64_ecma.of(before, after);
    }
    return 0;
}

}  // namespace

EXECUTOR_HOT void protect(const ProtectionConfig& config, std::uint32_t counter, Frame& frame) noexcept {
    detail::write_raw(frame.data.data(), config.counter, counter);
    if (config.method == Checksum::none) return;
    detail::write_raw(frame.data.data(), config.data_id_nibble, config.data_id >> 8U);
    if (config.method == Checksum::e2e_profile_4) {
        // Its header has the length, the counter, the data id and the CRC.
        const unsigned counter_start = config.counter.start;
        detail::write_raw(frame.data.data(), {counter_start - 16, 16, detail::ByteOrder::big_endian}, config.length);
        detail::write_raw(frame.data.data(), {counter_start + 16, 32, detail::ByteOrder::big_endian}, config.data_id);
    }
    detail::write_raw(frame.data.data(), config.checksum, 0);
    detail::write_raw(frame.data.data(), config.checksum, checksum_of(config, counter, frame));
}

EXECUTOR_HOT Verdict ProtectionChecker::check(const Frame& frame) noexcept {
    const auto counter = static_cast<std::uint32_t>(detail::read_raw(frame.data.data(), config_->counter));
    Frame expected = frame;
    expected.length = config_->length;
    protect(*config_, counter, expected);
    if (frame.length < config_->length || counter > config_->counter_max || expected.data != frame.data) {
        return {Verdict::Kind::corrupt};
    }
    return config_->counter.bits == 0 ? Verdict{} : follow(counter);
}

EXECUTOR_HOT Verdict ProtectionChecker::follow(std::uint32_t counter) noexcept {
    if (seen_ == 0) return advance(counter, 0, 0);
    const std::uint64_t cycle = std::uint64_t{config_->counter_max} + 1;
    const auto distance = [&](std::uint32_t from, std::uint32_t to) { return (cycle + to - from) % cycle; };
    const std::uint64_t ahead = distance(newest_, counter);
    if (ahead != 0 && ahead - 1 <= config_->max_lost) return advance(counter, ahead, ahead - 1);

    // A sender that restarts among the recent counters needs no help: it is past them within a few frames.
    if (const std::uint64_t behind = distance(counter, newest_); behind <= std::min(longest_delay, cycle / 4)) {
        const bool seen = (seen_ >> behind & 1U) != 0;
        seen_ |= 1U << behind;
        return {seen ? Verdict::Kind::repeated : Verdict::Kind::late};
    }
    const auto previous = std::exchange(stray_, counter);
    if (previous && distance(*previous, counter) == 1) return advance(counter, ahead, ahead - 2);
    return {previous == counter ? Verdict::Kind::repeated : Verdict::Kind::late};
}

EXECUTOR_HOT Verdict ProtectionChecker::advance(std::uint32_t counter, std::uint64_t steps,
                                                std::uint64_t lost) noexcept {
    newest_ = counter;
    seen_ = (steps <= longest_delay ? seen_ << steps : 0) | 1U;
    stray_.reset();
    return {lost == 0 ? Verdict::Kind::ok : Verdict::Kind::lost, static_cast<std::uint32_t>(lost)};
}

}  // namespace executor::can
