#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <executor/codec/frame.hpp>

#include "can/codec/frame_rules.hpp"

/// The numbers in a protocol's messages. Threads: any. Realtime: safe, unless a vector grows.
namespace executor::can {

using Bytes = std::span<const std::uint8_t>;

[[nodiscard]] inline Bytes bytes_of(const Frame& frame) noexcept {
    return {frame.data.data(), std::min<std::size_t>(frame.length, frame.data.size())};
}

/// The byte of `value` at that position, from the least significant.
[[nodiscard]] constexpr std::uint8_t byte_of(std::uint64_t value, std::size_t position = 0) noexcept {
    return static_cast<std::uint8_t>(value >> (8 * position));
}

template <class Number = std::uint32_t>
[[nodiscard]] Number big_endian(Bytes bytes) noexcept {
    std::uint64_t value = 0;
    for (const std::uint8_t byte : bytes) value = value << 8U | byte;
    return static_cast<Number>(value);
}

template <class Number = std::uint32_t>
[[nodiscard]] Number little_endian(Bytes bytes) noexcept {
    std::uint64_t value = 0;
    for (std::size_t i = bytes.size(); i-- > 0;) value = value << 8U | bytes[i];
    return static_cast<Number>(value);
}

/// Appends to a message.
class Packer {
public:
    explicit Packer(std::vector<std::uint8_t>& message) noexcept : message_{message} {}

    Packer& byte(std::uint64_t value) { return little(value, 1); }
    Packer& big(std::uint64_t value, std::size_t size) {
        while (size-- > 0) message_.push_back(byte_of(value, size));
        return *this;
    }
    Packer& little(std::uint64_t value, std::size_t size) {
        for (std::size_t i = 0; i < size; ++i) message_.push_back(byte_of(value, i));
        return *this;
    }
    Packer& bytes(Bytes more) {
        for (const std::uint8_t each : more) message_.push_back(each);
        return *this;
    }

private:
    std::vector<std::uint8_t>& message_;
};

/// The frame must have room for them.
inline void append(Frame& frame, Bytes bytes) noexcept {
    for (const std::uint8_t byte : bytes) frame.data[frame.length++] = byte;
}

/// To a length that CAN FD has; with `padding`, also to 8 bytes.
inline void pad(Frame& frame, std::optional<std::uint8_t> padding) noexcept {
    const std::uint8_t length = std::max<std::uint8_t>(padded_length(frame.length), padding ? 8 : 0);
    while (frame.length < length) frame.data[frame.length++] = padding.value_or(0xCC);
}

}  // namespace executor::can
