#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

/// The one definition of how a signal lies in a frame. With a constant layout each call folds to a few shifts.
/// Threads: any. Realtime: safe.
namespace executor::can::detail {

enum class ByteOrder : std::uint8_t { little_endian, big_endian };
enum class Coding : std::uint8_t { unsigned_integer, signed_integer, ieee_float };

struct SignalLayout {
    unsigned start = 0;  ///< as in a DBC: the lowest bit if little-endian, the highest if big-endian
    unsigned bits = 0;
    ByteOrder order = ByteOrder::little_endian;
    Coding coding = Coding::unsigned_integer;
    double factor = 1;
    double offset = 0;

    friend bool operator==(const SignalLayout&, const SignalLayout&) = default;
};

/// Whether the physical value is the raw integer itself.
constexpr bool is_unscaled(const SignalLayout& layout) noexcept {
    return layout.coding != Coding::ieee_float && layout.factor == 1 && layout.offset == 0;
}

constexpr std::uint64_t low_bits(unsigned count) noexcept { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

/// Bits before the signal, counted in the direction in which its byte order walks the frame.
constexpr unsigned bits_before(const SignalLayout& layout) noexcept {
    return layout.order == ByteOrder::little_endian ? layout.start : layout.start ^ 7U;
}

constexpr unsigned bytes_needed(const SignalLayout& layout) noexcept {
    return (bits_before(layout) + layout.bits + 7) / 8;
}

/// Calls `visit(byte, shift in the byte, shift in the value, width)` for each byte that the signal touches.
template <class Visit>
[[gnu::always_inline]] constexpr void for_each_piece(const SignalLayout& layout, Visit visit) noexcept {
    const unsigned begin = bits_before(layout);
    const unsigned end = begin + layout.bits;
    for (unsigned byte = begin / 8; byte * 8 < end; ++byte) {
        const unsigned from = std::max(begin, byte * 8);
        const unsigned to = std::min(end, byte * 8 + 8);
        if (layout.order == ByteOrder::little_endian) {
            visit(byte, from - byte * 8, from - begin, to - from);
        } else {
            visit(byte, byte * 8 + 8 - to, end - to, to - from);
        }
    }
}

[[gnu::always_inline]] constexpr std::uint64_t read_raw(const std::uint8_t* data, const SignalLayout& layout) noexcept {
    std::uint64_t raw = 0;
    for_each_piece(layout, [&](unsigned byte, unsigned in_byte, unsigned in_value, unsigned width) {
        raw |= ((std::uint64_t{data[byte]} >> in_byte) & low_bits(width)) << in_value;
    });
    return raw;
}

[[gnu::always_inline]] constexpr void write_raw(std::uint8_t* data, const SignalLayout& layout,
                                                std::uint64_t raw) noexcept {
    for_each_piece(layout, [&](unsigned byte, unsigned in_byte, unsigned in_value, unsigned width) {
        const std::uint64_t mask = low_bits(width) << in_byte;
        data[byte] = static_cast<std::uint8_t>((data[byte] & ~mask) | (((raw >> in_value) << in_byte) & mask));
    });
}

/// Whether a multiplexor's raw value lies in a range.
[[gnu::always_inline]] constexpr bool selects(const std::uint8_t* data, const SignalLayout& multiplexor,
                                              std::uint64_t first, std::uint64_t last) noexcept {
    const std::uint64_t value = read_raw(data, multiplexor);
    return first <= value && value <= last;
}

constexpr std::int64_t sign_extend(std::uint64_t raw, unsigned bits) noexcept {
    return static_cast<std::int64_t>(raw << (64 - bits)) >> (64 - bits);
}

/// The physical value: a double, or the integer itself for a signal with no scaling.
template <class Value>
[[gnu::always_inline]] constexpr Value decode(const std::uint8_t* data, const SignalLayout& layout) noexcept {
    const std::uint64_t raw = read_raw(data, layout);
    const bool is_signed = layout.coding == Coding::signed_integer;
    if constexpr (std::is_integral_v<Value>) {
        return is_signed ? static_cast<Value>(sign_extend(raw, layout.bits)) : static_cast<Value>(raw);
    } else {
        double number = is_signed ? static_cast<double>(sign_extend(raw, layout.bits)) : static_cast<double>(raw);
        if (layout.coding == Coding::ieee_float) {
            number = layout.bits == 32 ? static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(raw)))
                                       : std::bit_cast<double>(raw);
        }
        return number * layout.factor + layout.offset;
    }
}

constexpr std::uint64_t highest_raw(const SignalLayout& layout) noexcept {
    return low_bits(layout.coding == Coding::signed_integer ? layout.bits - 1 : layout.bits);
}

constexpr std::int64_t lowest_raw(const SignalLayout& layout) noexcept {
    return layout.coding == Coding::signed_integer ? -static_cast<std::int64_t>(highest_raw(layout)) - 1 : 0;
}

/// `scaled` is the physical value less the offset, over the factor.
inline std::uint64_t nearest_raw(const SignalLayout& layout, double scaled) noexcept {
    if (layout.coding == Coding::ieee_float) {
        if (layout.bits == 64) return std::bit_cast<std::uint64_t>(scaled);
        constexpr auto largest = static_cast<double>(std::numeric_limits<float>::max());
        return std::bit_cast<std::uint32_t>(static_cast<float>(std::clamp(scaled, -largest, largest)));
    }
    const double rounded = std::round(scaled);
    if (rounded >= static_cast<double>(highest_raw(layout))) return highest_raw(layout);
    if (rounded >= 0) return static_cast<std::uint64_t>(rounded);
    return static_cast<std::uint64_t>(
        static_cast<std::int64_t>(std::max(rounded, static_cast<double>(lowest_raw(layout)))));
}

/// Rounds to nearest and saturates. Returns false, writing nothing, for a NaN that the signal cannot hold.
template <class Value>
[[gnu::always_inline]] inline bool encode(std::uint8_t* data, const SignalLayout& layout, Value value) noexcept {
    if constexpr (std::is_floating_point_v<Value>) {
        const double scaled = (value - layout.offset) / layout.factor;
        if (std::isnan(scaled) && layout.coding != Coding::ieee_float) return false;
        write_raw(data, layout, nearest_raw(layout, scaled));
    } else if constexpr (std::is_signed_v<Value>) {
        const auto highest = static_cast<std::int64_t>(highest_raw(layout));
        write_raw(data, layout,
                  static_cast<std::uint64_t>(std::clamp<std::int64_t>(value, lowest_raw(layout), highest)));
    } else {
        write_raw(data, layout, std::min<std::uint64_t>(value, highest_raw(layout)));
    }
    return true;
}

}  // namespace executor::can::detail
