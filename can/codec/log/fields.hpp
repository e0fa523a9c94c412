#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "can/codec/log/limits.hpp"
#include "src/support/text.hpp"

/// The pieces of a line in a text log. They are inline, since a reader spends most of its time in them.
/// Threads: any. Realtime: unsafe.
namespace executor::can::logs {

inline constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;

/// The first character is the lowest byte.
[[nodiscard]] inline std::uint64_t load_word(const char* bytes) noexcept {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

/// Takes a line apart at its blanks.
class Fields {
public:
    explicit Fields(std::string_view line) noexcept : rest_{line} {}

    /// Empty at the end of the line.
    std::string_view next() noexcept {
        std::size_t begin = 0;
        while (begin < rest_.size() && is_blank(rest_[begin])) ++begin;
        std::size_t end = begin;
        while (end + 8 <= rest_.size() && plain_bytes(rest_.data() + end) == 8) end += 8;
        if (end + 8 <= rest_.size()) end += plain_bytes(rest_.data() + end);
        while (end < rest_.size() && !is_blank(rest_[end])) ++end;
        const std::string_view field{rest_.data() + begin, end - begin};
        rest_.remove_prefix(end);
        return field;
    }

    [[nodiscard]] std::string_view peek() const noexcept { return Fields{*this}.next(); }
    [[nodiscard]] bool at_end() const noexcept { return peek().empty(); }

private:
    /// Of these eight, how many come before the first that may be blank.
    static std::size_t plain_bytes(const char* bytes) noexcept {
        const std::uint64_t word = load_word(bytes);
        return static_cast<std::size_t>(std::countr_zero((word - each_byte * 0x21) & ~word & each_byte * 0x80)) / 8;
    }

    std::string_view rest_;
};

inline constexpr std::string_view hex_digits = "0123456789ABCDEF";

/// 255 for what is no hex digit.
[[nodiscard]] inline unsigned digit_value(char c) noexcept {
    static constexpr auto values = [] {
        std::array<std::uint8_t, 256> table{};
        table.fill(255);
        for (std::uint8_t value = 0; value < 16; ++value) {
            const auto digit = static_cast<std::size_t>(static_cast<unsigned char>(hex_digits[value]));
            table[digit] = table[digit | 0x20U] = value;
        }
        return table;
    }();
    return values[static_cast<unsigned char>(c)];
}

/// The whole of `text`, if it is a number up to `most`.
[[nodiscard]] inline std::optional<std::uint32_t> parse_unsigned(std::string_view text, unsigned base,
                                                                 std::uint32_t most = UINT32_MAX) noexcept {
    std::uint64_t value = 0;
    for (const char c : text) {
        const unsigned digit = digit_value(c);
        value = value * base + digit;
        if (digit >= base || value > most) return std::nullopt;
    }
    return text.empty() ? std::nullopt : std::optional{static_cast<std::uint32_t>(value)};
}

/// The first eight of at least as many, at once.
[[nodiscard]] inline std::optional<std::int64_t> parse_eight(std::string_view digits) noexcept {
    std::uint64_t word = load_word(&digits.front()) - each_byte * '0';
    if (((word | (word + each_byte * 0x76)) & each_byte * 0x80) != 0) return std::nullopt;
    word = (word * 10 + (word >> 8U)) & 0x00FF'00FF'00FF'00FF;
    word = (word * 100 + (word >> 16U)) & 0x0000'FFFF'0000'FFFF;
    return static_cast<std::int64_t>((word * 10'000 + (word >> 32U)) & 0xFFFF'FFFF);
}

/// A signed decimal number of `Unit`s, with a point or a comma. Exact to the nanosecond, which a double is not.
template <class Unit>
[[nodiscard]] std::optional<Duration> parse_time(std::string_view text) noexcept {
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    std::int64_t whole = 0;
    std::size_t i = 0;
    if (const auto eight = text.size() >= 8 ? parse_eight(text) : std::nullopt) {
        whole = *eight;
        i = 8;
    }
    for (; i < text.size() && digit_value(text[i]) < 10; ++i) {
        whole = whole * 10 + digit_value(text[i]);
        if (whole >= time_range / Unit{1}) return std::nullopt;
    }
    if (i == 0 || (i < text.size() && text[i] != '.' && text[i] != ',')) return std::nullopt;
    std::int64_t fraction = 0;
    std::int64_t scale = 1;
    constexpr std::int64_t finest = Duration{Unit{1}}.count();
    while (++i < text.size()) {
        if (digit_value(text[i]) >= 10) return std::nullopt;
        if (scale == finest) continue;
        fraction = fraction * 10 + digit_value(text[i]);
        scale *= 10;
    }
    for (; scale < finest; scale *= 10) fraction *= 10;
    const Duration time = Unit{whole} + Duration{fraction};
    return negative ? -time : time;
}

/// `word` is in lower case.
[[nodiscard]] inline bool is_word(std::string_view field, std::string_view word) noexcept {
    if (field.size() != word.size()) return false;
    for (std::size_t i = 0; i < word.size(); ++i) {
        if ((field[i] >= 'A' && field[i] <= 'Z' ? field[i] - 'A' + 'a' : field[i]) != word[i]) return false;
    }
    return true;
}

inline void append_hex(std::string& text, std::uint8_t byte) {
    text += hex_digits[byte >> 4U];
    text += hex_digits[byte & 15U];
}

}  // namespace executor::can::logs
