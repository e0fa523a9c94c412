#pragma once

#include <cstdint>

#include <executor/codec/frame.hpp>

#include "can/codec/frame_rules.hpp"

/// How long a frame takes on the wire, with the most stuff bits and the space before the next.
/// Threads: any. Realtime: safe.
namespace executor::can {

struct FrameShape {
    unsigned bytes = 0;
    bool extended = false;
    bool fd = false;
    bool bit_rate_switch = false;
};

struct WireBits {
    std::uint64_t nominal = 0;
    std::uint64_t switched = 0;  ///< at the data bit rate
};

[[nodiscard]] constexpr FrameShape shape_of(const Frame& frame) noexcept {
    return {frame.remote ? 0U : frame.length, frame.extended, frame.fd, frame.bit_rate_switch};
}

[[nodiscard]] constexpr WireBits bits_of(const FrameShape& frame) noexcept {
    constexpr unsigned trailer = 13;  // the CRC's delimiter, acknowledgement, end of frame and intermission
    const unsigned bytes = padded_length(frame.bytes);
    if (!frame.fd) {
        const unsigned stuffed = (frame.extended ? 54 : 34) + 8 * bytes;
        return {stuffed + (stuffed - 1) / 4 + trailer};
    }
    const unsigned header = frame.extended ? 36 : 17;  // through the bit that switches the rate
    const unsigned body = 5 + 8 * bytes;
    const unsigned check = bytes > 16 ? 32 : 27;  // the count of stuff bits and the CRC, with fixed stuff bits
    const unsigned header_stuffing = (header - 1) / 4;
    const unsigned slow = header + header_stuffing + trailer;
    const unsigned fast = body + (header + body - 1) / 4 - header_stuffing + check;
    return frame.bit_rate_switch ? WireBits{slow, fast} : WireBits{slow + fast};
}

/// Rounded up. `bitrate` is not zero; a `data_bitrate` of zero is the same.
[[nodiscard]] constexpr Duration time_of(const WireBits& bits, std::uint64_t bitrate,
                                         std::uint64_t data_bitrate = 0) noexcept {
    constexpr std::uint64_t second = 1'000'000'000;
    const auto at = [](std::uint64_t count, std::uint64_t rate) {
        return Duration{count / rate * second + (count % rate * second + rate - 1) / rate};
    };
    return at(bits.nominal, bitrate) + at(bits.switched, data_bitrate != 0 ? data_bitrate : bitrate);
}

}  // namespace executor::can
