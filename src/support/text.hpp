#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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

/// "10ms", "1.5 s", "30us", "2min". At most a year.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text);
/// "16MiB", "512 KiB", "64B".
[[nodiscard]] Result<std::uint64_t> parse_size(std::string_view text);
/// "500000", "500k", "2 Mbit/s".
[[nodiscard]] Result<std::uint64_t> parse_bitrate(std::string_view text);

/// Three significant digits and a unit: "14.2 us".
[[nodiscard]] std::string format_duration(Duration duration);
[[nodiscard]] std::string format_size(std::uint64_t bytes);

/// At most `limit` characters of untrusted text, safe to show on a terminal.
[[nodiscard]] std::string excerpt(std::string_view text, std::size_t limit = 80);

/// As a JSON string, with its quotes. A byte that is not UTF-8 becomes U+FFFD.
[[nodiscard]] std::string json_quoted(std::string_view text);

/// FNV-1a, going on from `hash`. It is part of stored formats, and must not change.
[[nodiscard]] std::uint64_t hash_of(std::string_view text, std::uint64_t hash = 0xCBF29CE484222325) noexcept;

/// A hint for an unknown name: the nearest of `known` if one is near, or else the list.
[[nodiscard]] std::string suggest(std::string_view unknown, std::span<const std::string> known);

}  // namespace executor
