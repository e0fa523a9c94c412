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

constexpr std::array time_units{Unit{"ns", 1},   Unit{"us", 1e3},      Unit{"ms", 1e6},   Unit{"s", 1e9},
                                Unit{"µs", 1e3}, Unit{"\u03BCs", 1e3}, Unit{"min", 60e9}, Unit{"h", 3600e9}};
constexpr std::array size_units{Unit{"B", 1},    Unit{"KiB", 0x1p10}, Unit{"MiB", 0x1p20}, Unit{"GiB", 0x1p30},
                                Unit{"kB", 1e3}, Unit{"MB", 1e6},     Unit{"GB", 1e9}};
constexpr std::array rate_units{Unit{"", 1},         Unit{"bit/s", 1},    Unit{"k", 1e3},
                                Unit{"K", 1e3},      Unit{"kbit/s", 1e3}, Unit{"M", 1e6},
                                Unit{"Mbit/s", 1e6}, Unit{"kbps", 1e3},   Unit{"Mbps", 1e6}};

struct Lookalike {
    std::string_view character;
    std::string_view name;
    std::string_view meant;
};

/// What word processors, PDF files and chat programs put into copied text.
constexpr std::array lookalikes{Lookalike{"\u00A0", "a no-break space (U+00A0)", " "},
                                Lookalike{"\u202F", "a narrow no-break space (U+202F)", " "},
                                Lookalike{"\u2009", "a thin space (U+2009)", " "},
                                Lookalike{"\u3000", "an ideographic space (U+3000)", " "},
                                Lookalike{"\u200B", "a zero-width space (U+200B)", ""},
                                Lookalike{"\uFEFF", "a byte order mark (U+FEFF)", ""},
                                Lookalike{"\u2212", "a Unicode minus (U+2212)", "-"},
                                Lookalike{"\u2011", "a non-breaking hyphen (U+2011)", "-"},
                                Lookalike{"\u2013", "an en dash (U+2013)", "-"},
                                Lookalike{"\u2014", "an em dash (U+2014)", "-"},
                                Lookalike{"\u201C", "a curly quote (U+201C)", "\""},
                                Lookalike{"\u201D", "a curly quote (U+201D)", "\""},
                                Lookalike{"\u2018", "a curly quote (U+2018)", "'"},
                                Lookalike{"\u2019", "a curly quote (U+2019)", "'"},
                                Lookalike{"\uFF1A", "a full-width colon (U+FF1A)", ":"},
                                Lookalike{"\uFF0C", "a full-width comma (U+FF0C)", ","}};

}  // namespace

std::string name_lookalike(std::string_view text) {
    const auto place = [&](const Lookalike& each) { return text.find(each.character); };
    const Lookalike& first = *std::ranges::min_element(lookalikes, {}, place);
    if (place(first) == std::string_view::npos) return {};
    if (first.meant.empty()) return fmt::format("it has {}; remove that", first.name);
    return fmt::format("it has {}; type {} in its place", first.name,
                       first.meant == " " ? "an ordinary space" : fmt::format("a plain {}", first.meant));
}

std::string without_lookalikes(std::string text) {
    for (const auto& [character, name, meant] : lookalikes) {
        for (std::size_t at = text.find(character); at != std::string::npos; at = text.find(character, at))
            text.replace(at, character.size(), meant);
    }
    return text;
}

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

Result<std::vector<std::uint8_t>> parse_hex_bytes(std::string_view text) {
    std::vector<std::uint8_t> bytes;
    for (std::string_view rest = trim(text); !rest.empty(); rest = trim(rest.substr(2))) {
        if (rest.starts_with("0x") || rest.starts_with("0X")) rest.remove_prefix(2);
        const auto byte =
            rest.size() < 2 ? std::nullopt : parse_typed_number<std::uint8_t>("0x" + std::string{rest.substr(0, 2)});
        if (byte) bytes.push_back(*byte);
        if (!byte)
            return Error{fmt::format("'{}' is not a row of bytes", excerpt(text)),
                         "give two hexadecimal digits for each, as in \"22 F1 90\""};
    }
    return bytes;
}

std::string format_hex_bytes(std::span<const std::uint8_t> bytes) {
    return fmt::format("{:02X}", fmt::join(bytes, " "));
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

std::string shell_word(std::string_view word) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-'; };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string{word};
    std::string text = "'";
    for (const char c : word) text += c == '\'' ? std::string{"'\\''"} : std::string(1, c);
    return text + "'";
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
    // Of two that are as near, the one with the same letters is likelier.
    const auto distance = [&](const std::string& name) {
        return std::pair{edit_distance(unknown, name), !std::ranges::is_permutation(unknown, name)};
    };
    const std::string& nearest = *std::ranges::min_element(known, {}, distance);
    if (distance(nearest).first <=
        std::max<std::size_t>(std::min<std::size_t>(2, unknown.size()), unknown.size() / 3)) {
        return fmt::format("did you mean '{}'?", nearest);
    }
    constexpr std::size_t most = 24;
    return fmt::format("choose from: {}{}", fmt::join(known.first(std::min(known.size(), most)), ", "),
                       known.size() > most ? ", ..." : "");
}

}  // namespace executor
