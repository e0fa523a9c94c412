#include "src/runtime/options.hpp"

#include <fmt/format.h>

#include <executor/dds/detail/config.hpp>

#include <algorithm>
#include <array>

#include "src/recording/flight_log.hpp"
#include "src/runtime/lookup.hpp"
#include "src/support/dds_settings.hpp"
#include "src/support/file.hpp"
#include "src/support/text.hpp"
#include "src/support/time_scale.hpp"

namespace executor::runtime {

Options::Options(const detail::SystemConfig& system) : config{system} {
    for (const auto& channel : config.channels) interfaces.emplace_back(channel.interface);
    for (const auto& import : config.imports) polls.push_back(import.polls);
    if (config.dds == nullptr) return;
    dds_interface = config.dds->interface;
    dds_config = config.dds->cyclone;
}

Result<void> Options::set_dds(const std::optional<std::string>& interface, const std::filesystem::path& cyclone) {
    if (config.dds == nullptr && (interface || !cyclone.empty()))
        return Error{"this system has no 'dds'", "leave out --dds-interface and --dds-config"};
    if (interface) EXECUTOR_TRY(check_network_interface(dds_interface = *interface));
    if (cyclone.empty()) return {};
    auto text = cyclone_config_of(read_file(cyclone, largest_cyclone_config), cyclone);
    EXECUTOR_TRY(text);
    dds_config = std::move(*text);
    return {};
}

Result<void> Options::set_interface(std::string_view assignment) {
    const auto chosen = parse_interface_flag(assignment);
    EXECUTOR_TRY(chosen);
    const auto channel = index_of(config.channels, &can::detail::ChannelConfig::name, chosen->channel, "channel");
    EXECUTOR_TRY(channel);
    interfaces[*channel] = chosen->interface;
    return {};
}

Result<void> Options::set_receive(std::string_view assignment) {
    const bool poll = assignment.ends_with("=poll");
    if (!poll && !assignment.ends_with("=wait")) {
        return Error{fmt::format("--receive cannot take '{}'", assignment), "write TOPIC=wait or TOPIC=poll"};
    }
    const auto import = index_of(
        config.imports, [&](const auto& entry) { return config.topics[entry.topic].name; },
        assignment.substr(0, assignment.rfind('=')), "received topic");
    EXECUTOR_TRY(import);
    if (poll && !config.imports[*import].polls) {
        return Error{"this topic has no core of its own to be polled on", "give it 'receive: poll' in the system file"};
    }
    polls[*import] = poll;
    return {};
}

Result<void> Options::set_parameter(std::string_view assignment) {
    const std::size_t equals = assignment.find('=');
    const std::string_view name = assignment.substr(0, equals);
    const std::size_t dot = name.find('.');
    if (equals == std::string_view::npos || dot == std::string_view::npos) {
        return Error{fmt::format("--set cannot take '{}'", assignment), "write --set TASK.PARAMETER=VALUE"};
    }
    EXECUTOR_TRY(parameters.set(name, assignment.substr(equals + 1)));
    can::add_setting(settings, assignment);
    return {};
}

Result<void> Options::load_parameters(const std::filesystem::path& path) {
    const auto changes = parameters.load(path);
    EXECUTOR_TRY(changes);
    for (const std::string& change : *changes) can::add_setting(settings, change);
    return {};
}

Result<void> Options::check() const {
    if (speed && replay.empty()) return Error{"--speed sets the pace of a replay", "add --replay LOG, or leave it out"};
    if (speed && !(*speed >= 1e-3 && *speed <= 1e6)) {
        return Error{fmt::format("--speed cannot be {}", *speed),
                     "give a factor from 0.001 to 1000000; 1 is the log's own pace"};
    }
    EXECUTOR_TRY(check_time_scale(time_scale));
    if (time_scale != 1 && virtual_time())
        return Error{"--time-scale slows the real clock, which virtual time does not use", "leave it out"};
    if (strict && virtual_time()) return Error{"--strict watches threads, and virtual time has none", "add --speed 1"};
    if ((lockstep && rig < 0) || (rig >= 0 && !replay.empty()))
        return Error{"--lockstep needs --rig, which excludes --replay", "let executor-hil start this program"};
    if (flight_length < std::chrono::seconds{1} || flight_length > std::chrono::minutes{10})
        return Error{"--flight-length is out of range", "give from 1s to 10min"};
    for (const std::string& interface : interfaces) {
        if (std::ranges::count(interfaces, interface) > 1) {
            return Error{fmt::format("two channels would share the interface '{}'", interface),
                         "move the other one too, with a second --interface"};
        }
    }
    const std::array files{
        std::pair{"--replay", &replay}, std::pair{"--record", &record}, std::pair{"--record-sent", &record_sent},
        std::pair{"--stats", &stats},   std::pair{"--trace", &trace},   std::pair{"--safe-state", &safe_state}};
    for (std::size_t i = 0; i < files.size(); ++i) {
        for (std::size_t j = i + 1; j < files.size(); ++j) {
            if (!is_same_file(*files[i].second, *files[j].second)) continue;
            return Error{fmt::format("{} would overwrite '{}', the file of {}", files[j].first,
                                     files[i].second->string(), files[i].first),
                         "give each its own file"};
        }
    }
    return {};
}

}  // namespace executor::runtime
