#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <executor/core/time.hpp>

#include "src/core/result.hpp"

/// Reading and writing the quantities that people type. Threads: any. Realtime: unsafe.
namespace executor {

struct ChannelInterface {
    std::string channel;
    std::string interface;
};

/// The argument of --interface, which is CHANNEL=NAME.
[[nodiscard]] Result<ChannelInterface> parse_interface_flag(std::string_view assignment);

[[nodiscard]] constexpr bool is_blank(char c) noexcept {
    return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n');
}
[[nodiscard]] std::string_view trim(std::string_view text) noexcept;
/// Returns what comes before the first `separator`, or all, and takes that and the separator off `text`.
[[nodiscard]] std::string_view take_until(std::string_view& text, char separator) noexcept;
/// For what is streamed or hashed. A whole file comes from read_text_file().
[[nodiscard]] std::string_view without_bom(std::string_view text) noexcept;

/// The whole of `text` as a decimal number, in any locale.
template <class Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) noexcept {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return value;
}

/// As people write one in a file or a flag: also "0x64", "-0x10" and "0b101".
template <class Number>
[[nodiscard]] std::optional<Number> parse_typed_number(std::string_view text) {
    const std::string_view sign = text.substr(0, text.starts_with('-') ? 1 : 0);
    const std::string_view prefix = text.substr(sign.size(), 2);
    const int base = prefix == "0x" || prefix == "0X" ? 16 : (prefix == "0o" ? 8 : (prefix == "0b" ? 2 : 10));
    if (base == 10) return parse_number<Number>(text);
    std::uint64_t magnitude = 0;
    const auto [end, error] =
        std::from_chars(text.data() + sign.size() + 2, text.data() + text.size(), magnitude, base);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return parse_number<Number>(std::string{sign} + std::to_string(magnitude));
}

/// A hint that names the first character which only looks like a space, a minus or a quote. Nothing if there is none.
[[nodiscard]] std::string name_lookalike(std::string_view text);
/// With each of those replaced by the one that it looks like.
[[nodiscard]] std::string without_lookalikes(std::string text);

/// "10ms", "1.5 s", "30us", "2min". At most a year.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text);
/// "16MiB", "512 KiB", "64B".
[[nodiscard]] Result<std::uint64_t> parse_size(std::string_view text);
/// "500000", "500k", "2 Mbit/s".
[[nodiscard]] Result<std::uint64_t> parse_bitrate(std::string_view text);

/// "22 F1 90" or "22f190".
[[nodiscard]] Result<std::vector<std::uint8_t>> parse_hex_bytes(std::string_view text);
[[nodiscard]] std::string format_hex_bytes(std::span<const std::uint8_t> bytes);

/// Three significant digits and a unit: "14.2 us".
[[nodiscard]] std::string format_duration(Duration duration);
[[nodiscard]] std::string format_size(std::uint64_t bytes);

/// At most `limit` characters of untrusted text, safe to show on a terminal.
[[nodiscard]] std::string excerpt(std::string_view text, std::size_t limit = 80);

/// One word of a shell's command, whatever is in it.
[[nodiscard]] std::string shell_word(std::string_view word);

/// As a JSON string, with its quotes. A byte that is not UTF-8 becomes U+FFFD.
[[nodiscard]] std::string json_quoted(std::string_view text);

/// FNV-1a, going on from `hash`. It is part of stored formats, and must not change.
[[nodiscard]] std::uint64_t hash_of(std::string_view text, std::uint64_t hash = 0xCBF29CE484222325) noexcept;

/// A hint for an unknown name: the nearest of `known` if one is near, or else the list.
[[nodiscard]] std::string suggest(std::string_view unknown, std::span<const std::string> known);

}  // namespace executor
