#include "src/support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace executor {
namespace {

struct Unit {
    std::string_view name;
    double scale;
};

struct Quantity {
    std::string_view what;
    std::span<const Unit> units;
    double limit;
    std::string_view hint;
};

Result<std::uint64_t> parse_quantity(std::string_view text, const Quantity& quantity) {
    text = trim(text);
    const std::size_t digits = std::min(text.find_first_not_of("+0123456789."), text.size());
    const auto number = parse_number<double>(text.substr(0, digits));
    const std::string_view name = trim(text.substr(digits));
    const auto unit = std::ranges::find(quantity.units, name, &Unit::name);
    const auto refuse = [&](const std::string& why) {
        return Error{fmt::format("'{}' {}", excerpt(text), why), std::string{quantity.hint}};
    };
    if (number && name.empty() && unit == quantity.units.end()) return refuse("has no unit");
    if (!number || unit == quantity.units.end()) return refuse(fmt::format("is not a {}", quantity.what));
    const double value = std::round(*number * unit->scale);
    if (value > quantity.limit) return refuse(fmt::format("is too large for a {}", quantity.what));
    return static_cast<std::uint64_t>(value);
}

std::string format_scaled(double value, std::span<const Unit> ascending) {
    const Unit* unit = ascending.data();
    for (const Unit& larger : ascending) {
        if (std::abs(value) >= larger.scale) unit = &larger;
    }
    value /= unit->scale;
    return std::abs(value) >= 100 ? fmt::format("{:.0f} {}", value, unit->name)
                                  : fmt::format("{:.3g} {}", value, unit->name);
}

std::size_t edit_distance(std::string_view left, std::string_view right) {
    const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
    std::vector<std::size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char from : left) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replaced = diagonal + (lower(from) == lower(right[j - 1]) ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
        }
    }
    return row.back();
}

constexpr std::array time_units{Unit{"ns", 1},   Unit{"us", 1e3},   Unit{"ms", 1e6},  Unit{"s", 1e9},
                                Unit{"µs", 1e3}, Unit{"min", 60e9}, Unit{"h", 3600e9}};
constexpr std::array size_units{Unit{"B", 1},    Unit{"KiB", 0x1p10}, Unit{"MiB", 0x1p20}, Unit{"GiB", 0x1p30},
                                Unit{"kB", 1e3}, Unit{"MB", 1e6},     Unit{"GB", 1e9}};
constexpr std::array rate_units{Unit{"", 1},         Unit{"bit/s", 1},    Unit{"k", 1e3},
                                Unit{"K", 1e3},      Unit{"kbit/s", 1e3}, Unit{"M", 1e6},
                                Unit{"Mbit/s", 1e6}, Unit{"kbps", 1e3},   Unit{"Mbps", 1e6}};

}  // namespace

std::string_view trim(std::string_view text) noexcept {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

std::string_view without_bom(std::string_view text) noexcept {
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

Result<Duration> parse_duration(std::string_view text) {
    const auto count = parse_quantity(
        text, {"duration", time_units, 366 * 24 * 3600e9, "write a number with ns, us, ms, s, min or h, such as 10ms"});
    EXECUTOR_TRY(count);
    return Duration{*count};
}

Result<std::uint64_t> parse_size(std::string_view text) {
    return parse_quantity(text, {"size", size_units, 0x1p40, "write a number with B, KiB, MiB or GiB, such as 16MiB"});
}

Result<std::uint64_t> parse_bitrate(std::string_view text) {
    return parse_quantity(text, {"bit rate", rate_units, 20e6, "write bits a second, such as 500000 or 500k"});
}

std::string format_duration(Duration duration) {
    return format_scaled(static_cast<double>(duration.count()), std::span{time_units}.first(4));
}

std::string format_size(std::uint64_t bytes) {
    return format_scaled(static_cast<double>(bytes), std::span{size_units}.first(4));
}

std::string excerpt(std::string_view text, std::size_t limit) {
    std::string shown{text.substr(0, limit)};
    std::ranges::replace_if(
        shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    return text.size() > limit ? shown + "..." : shown;
}

std::string_view take_until(std::string_view& text, char separator) noexcept {
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    return part;
}

Result<ChannelInterface> parse_interface_flag(std::string_view assignment) {
    std::string_view interface = assignment;
    const std::string_view channel = take_until(interface, '=');
    if (interface.empty())
        return Error{fmt::format("--interface cannot take '{}'", assignment), "write --interface CHANNEL=NAME"};
    return ChannelInterface{std::string{channel}, std::string{interface}};
}

std::uint64_t hash_of(std::string_view text, std::uint64_t hash) noexcept {
    for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
    return hash;
}

std::string suggest(std::string_view unknown, std::span<const std::string> known) {
    if (known.empty()) return "none is declared";
    unknown = unknown.substr(0, 100);
    const auto distance = [&](const std::string& name) { return edit_distance(unknown, name); };
    const std::string& nearest = *std::ranges::min_element(known, {}, distance);
    if (distance(nearest) <= std::max<std::size_t>(2, unknown.size() / 3)) {
        return fmt::format("did you mean '{}'?", nearest);
    }
    constexpr std::size_t most = 12;
    return fmt::format("choose from: {}{}", fmt::join(known.first(std::min(known.size(), most)), ", "),
                       known.size() > most ? ", ..." : "");
}

}  // namespace executor
