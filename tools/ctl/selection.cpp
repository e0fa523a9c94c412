#include "tools/ctl/selection.hpp"

#include <fmt/core.h>

#include "can/codec/frame_rules.hpp"
#include "can/codec/log/fields.hpp"

namespace executor::ctl {

Result<Moment> Moment::parse(std::string_view text) {
    const auto stamp = can::logs::parse_time<std::chrono::seconds>(text);
    if (stamp && *stamp >= Duration::zero() && text.find(',') == std::string_view::npos) return Moment{*stamp, true};
    if (const auto offset = parse_duration(text)) return Moment{*offset};
    return Error{fmt::format("'{}' is not a time", excerpt(text)),
                 "write 10s or 2min from the first frame, or a stamp of the log with no unit, such as 1712.5"};
}

Result<IdRange> IdRange::parse(std::string_view text) {
    const auto digits_of = [](std::string_view id) {
        return id.substr(id.starts_with("0x") || id.starts_with("0X") ? 2 : 0);
    };
    const std::size_t dots = text.find("..");
    const std::string_view low = digits_of(text.substr(0, dots));
    const std::string_view high = dots == std::string_view::npos ? low : digits_of(text.substr(dots + 2));
    const auto first = can::logs::parse_unsigned(low, 16, can::max_extended_id);
    const auto last = can::logs::parse_unsigned(high, 16, can::max_extended_id);
    if (!first || !last || *last < *first) {
        return Error{fmt::format("'{}' is neither an id nor a range of ids", excerpt(text)),
                     "write 1A5 or 700..7FF, in hex and up to 1FFFFFFF"};
    }
    return IdRange{std::string{text}, *first, *last, low.size() < 8, high.size() >= 8 || *last > can::max_standard_id};
}

Result<ChosenInterface> ChosenInterface::parse(std::string_view text) {
    const std::size_t equals = text.find('=');
    ChosenInterface chosen{std::string{text.substr(0, equals)}, std::string{text.substr(equals + 1)}};
    const bool is_word = std::ranges::none_of(text, [](unsigned char c) { return c <= ' '; });
    if (is_word && !chosen.logged.empty() && !chosen.name.empty()) return chosen;
    return Error{fmt::format("'{}' is not an interface", excerpt(text)), "write can0, or can0=NAME to rename it"};
}

}  // namespace executor::ctl
