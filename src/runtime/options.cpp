#include "src/runtime/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "src/recording/flight_log.hpp"
#include "src/runtime/lookup.hpp"
#include "src/support/text.hpp"
#include "src/support/time_scale.hpp"

namespace executor::runtime {
namespace {

/// Reads `text` as the type that `value` has. The error's hint says what that type takes.
template <class T>
Result<void> assign(T& value, std::string_view text) {
    if constexpr (std::is_same_v<T, std::string_view>) {
        value = text;
    } else if constexpr (std::is_same_v<T, bool>) {
        if (text != "true" && text != "false") return Error{"", "give true or false"};
        value = text == "true";
    } else if constexpr (std::is_same_v<T, Duration>) {
        const auto duration = parse_duration(text);
        EXECUTOR_TRY(duration);
        value = *duration;
    } else if (const auto number = parse_typed_number<T>(text); number && std::isfinite(*number)) {
        value = *number;
    } else if constexpr (std::is_integral_v<T>) {
        return Error{"", fmt::format("give a whole number from {} to {}", std::numeric_limits<T>::min(),
                                     std::numeric_limits<T>::max())};
    } else {
        return Error{"", "give a number such as 0.5"};
    }
    return {};
}

}  // namespace

Options::Options(const detail::SystemConfig& system) : config{system} {
    for (const auto& channel : config.channels) interfaces.emplace_back(channel.interface);
    for (const auto& import : config.imports) polls.push_back(import.polls);
    for (const auto& task : config.tasks) {
        auto& values = parameters.emplace_back();
        for (const auto& parameter : task.parameters) values.push_back(parameter.value);
    }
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
    const auto task = index_of(config.tasks, &detail::TaskConfig::name, name.substr(0, dot), "task");
    EXECUTOR_TRY(task);
    const auto parameter =
        index_of(config.tasks[*task].parameters, &detail::ParameterConfig::name, name.substr(dot + 1), "parameter");
    EXECUTOR_TRY(parameter);
    const std::string_view text = assignment.substr(equals + 1);
    const auto assigned = std::visit([&](auto& value) { return assign(value, text); }, parameters[*task][*parameter]);
    if (!assigned) return Error{fmt::format("{} cannot be '{}'", name, text), assigned.error().hint};
    can::add_setting(settings, assignment);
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
