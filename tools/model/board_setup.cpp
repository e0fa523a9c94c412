#include "tools/model/board_setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "src/support/text.hpp"

namespace executor::model {
namespace {

unsigned read_sample_point(const Node& node) {
    const std::string text = node.text();
    if (text.empty()) return 0;
    const bool is_percent = text.ends_with('%');
    const double share =
        parse_number<double>(trim(std::string_view{text}.substr(0, text.size() - (is_percent ? 1 : 0)))).value_or(0) /
        (is_percent ? 100 : 1);
    if (share >= 0.5 && share <= 0.95) return static_cast<unsigned>(std::lround(share * 1000));
    node.error(fmt::format("'{}' cannot be a sample point", text), "give from 50% to 95%, such as 87.5% or 0.875");
    return 0;
}

BitTiming read_phase(const Mapping& keys, const std::string& prefix) {
    for (const std::string& key : {prefix + "sample_point", prefix + "sjw"}) {
        if (keys[key] && !keys[prefix + "bitrate"])
            keys[key].error(fmt::format("'{}' can only be set together with its rate", key),
                            fmt::format("add '{}bitrate'", prefix));
    }
    return {read_sample_point(keys[prefix + "sample_point"]), static_cast<unsigned>(keys[prefix + "sjw"].integer(0))};
}

bool has_message(const Channel& channel, bool can::dbc::Message::*flag) {
    return channel.database && std::ranges::any_of(channel.database->messages, [&](const can::dbc::Message& message) {
               return message.fd && message.*flag && message.flaws.empty();
           });
}

/// Zero if it is not known. Where no frame switches the rate, any will do.
std::uint64_t data_bitrate_of(const Channel& channel) {
    const bool never_switches =
        has_message(channel, &can::dbc::Message::fd) && !has_message(channel, &can::dbc::Message::bit_rate_switch);
    return channel.data_bitrate == 0 && never_switches ? channel.bitrate : channel.data_bitrate;
}

}  // namespace

void read_bit_timing(const Mapping& keys, Channel& channel) {
    channel.bitrate = keys["bitrate"].quantity(parse_bitrate, 0);
    channel.data_bitrate = keys["data_bitrate"].quantity(parse_bitrate, 0);
    if (channel.data_bitrate != 0 && channel.data_bitrate < channel.bitrate)
        keys["data_bitrate"].error("'data_bitrate' is below 'bitrate'", "the data phase is the faster one, as in 2M");
    channel.timing = read_phase(keys, "");
    channel.data_timing = read_phase(keys, "data_");
    if (keys["fd"]) channel.fd = keys["fd"].boolean(true);
}

void check_fd(const Channel& channel, Diagnostics& diagnostics) {
    if (channel.fd == false && (channel.uses_fd || channel.data_bitrate != 0)) {
        diagnostics.error(channel.location, {fmt::format("channel '{}' uses CAN FD, but has 'fd: false'", channel.name),
                                             "remove that, or its FD messages and 'data_bitrate'"});
    } else if (needs_fd(channel) && channel.bitrate != 0 && data_bitrate_of(channel) == 0) {
        diagnostics.warning(channel.location,
                            {fmt::format("the bus of '{}' has CAN FD, and a package cannot set that up", channel.name),
                             "add 'data_bitrate'; or 'fd: false', if no node sends the DBC's FD messages"});
    }
}

bool needs_fd(const Channel& channel) {
    return channel.fd.value_or(channel.data_bitrate != 0 || channel.uses_fd ||
                               has_message(channel, &can::dbc::Message::fd));
}

std::vector<std::string> link_settings(const Channel& channel) {
    std::vector<std::string> settings;
    const auto add_phase = [&](const char* prefix, std::uint64_t rate, const BitTiming& timing) {
        if (rate != 0) settings.push_back(fmt::format("{}bitrate {}", prefix, rate));
        if (timing.sample_point != 0)
            settings.push_back(fmt::format("{}sample-point 0.{}", prefix, timing.sample_point));
        if (timing.sjw != 0) settings.push_back(fmt::format("{}sjw {}", prefix, timing.sjw));
    };
    add_phase("", channel.bitrate, channel.timing);
    if (!needs_fd(channel)) return settings;
    add_phase("d", data_bitrate_of(channel), channel.data_timing);
    settings.emplace_back("fd on");
    return settings;
}

std::int64_t restart_ms(const Channel& channel) {
    return std::chrono::ceil<std::chrono::milliseconds>(channel.restart.after).count();
}

}  // namespace executor::model
