#include "can/codec/log/candump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "can/codec/frame_rules.hpp"
#include "src/core/text.hpp"

namespace executor::can {
namespace {

constexpr std::uint32_t error_flag = 0x2000'0000;

std::string_view take_field(std::string_view& line) {
    const std::string_view field = line.substr(0, line.find_first_of(" \t"));
    line = trim(line.substr(field.size()));
    return field;
}

std::optional<std::uint32_t> parse_hex(std::string_view text) {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::optional<Time> parse_time(std::string_view field) {
    if (!field.starts_with('(') || !field.ends_with(')')) return std::nullopt;
    field = field.substr(1, field.size() - 2);
    const std::size_t point = field.find('.');
    if (point == std::string_view::npos) return std::nullopt;
    const std::string_view decimals = field.substr(point + 1);
    const auto seconds = parse_number<std::uint32_t>(field.substr(0, point));
    auto fraction = parse_number<std::uint32_t>(decimals);
    if (!seconds || !fraction || decimals.size() > 9) return std::nullopt;
    for (std::size_t digits = decimals.size(); digits < 9; ++digits) *fraction *= 10;
    return Time{std::chrono::seconds{*seconds} + Duration{*fraction}};
}

bool parse_id(std::string_view text, Frame& frame) {
    const auto id = parse_hex(text);
    if (!id || (text.size() != 3 && text.size() != 8)) return false;
    frame.error = (*id & error_flag) != 0;
    frame.extended = text.size() == 8 && !frame.error;
    frame.id = *id & ~error_flag;
    return frame.id <= (text.size() == 8 ? max_extended_id : max_standard_id);
}

bool parse_payload(std::string_view text, Frame& frame) {
    if (text.starts_with('#')) {
        const auto flags = parse_hex(text.substr(1, 1));
        if (!flags) return false;
        frame.fd = true;
        frame.bit_rate_switch = (*flags & 1U) != 0;
        frame.error_state = (*flags & 2U) != 0;
        text.remove_prefix(2);
    } else if (text.size() > 2 && text[text.size() - 2] == '_') {
        text.remove_suffix(2);  // a length code above 8, which still means 8 bytes
    }
    if (!frame.fd && (text.starts_with('R') || text.starts_with('r'))) {
        const auto length = text.size() == 1 ? 0 : parse_hex(text.substr(1));
        frame.remote = true;
        frame.length = static_cast<std::uint8_t>(length.value_or(0));
        return length && *length <= 8;
    }
    const std::size_t length = text.size() / 2;
    if (text.size() % 2 != 0 || !is_wire_length(length) || (length > 8 && !frame.fd)) return false;
    frame.length = static_cast<std::uint8_t>(length);
    for (std::size_t i = 0; i < length; ++i) {
        const auto byte = parse_hex(text.substr(2 * i, 2));
        if (!byte) return false;
        frame.data[i] = static_cast<std::uint8_t>(*byte);
    }
    return true;
}

}  // namespace

Result<LogEntry> parse_candump_line(std::string_view line) {
    line = trim(line);
    const auto time = parse_time(take_field(line));
    if (!time) return Error{"it does not start with a time such as (12.000100)"};
    LogEntry entry{.interface = take_field(line), .frame = {.time = *time}};
    const std::string_view frame = take_field(line);
    const std::size_t hash = frame.find('#');
    if (hash == std::string_view::npos) return Error{"it has no frame such as 1A5#0102"};
    if (!parse_id(frame.substr(0, hash), entry.frame)) return Error{"its id is not an id of 3 or 8 hex digits"};
    if (!parse_payload(frame.substr(hash + 1), entry.frame))
        return Error{"its data is not a frame's worth of hex bytes"};
    if (!line.empty() && line != "R" && line != "T") return Error{"it goes on after the frame"};
    return entry;
}

void append_candump_line(std::string& text, const LogEntry& entry) {
    const Frame& frame = entry.frame;
    const auto micros = std::chrono::floor<std::chrono::microseconds>(frame.time.time_since_epoch()).count();
    fmt::format_to(std::back_inserter(text), "({:010}.{:06}) {} {:0{}X}#", micros / 1'000'000, micros % 1'000'000,
                   entry.interface, frame.id | (frame.error ? error_flag : 0), frame.extended || frame.error ? 8 : 3);
    constexpr std::string_view hex = "0123456789ABCDEF";
    if (frame.fd) text += {'#', hex[(frame.bit_rate_switch ? 1U : 0U) | (frame.error_state ? 2U : 0U)]};
    if (frame.remote) {
        text += 'R';
        if (frame.length != 0) text += hex[frame.length & 15U];
    } else {
        for (std::size_t i = 0; i < frame.length; ++i) text += {hex[frame.data[i] >> 4U], hex[frame.data[i] & 15U]};
    }
    text += '\n';
}

}  // namespace executor::can
