#include "tools/hil/names.hpp"

#include <fmt/core.h>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::hil {
namespace {

bool lists(const std::vector<can::detail::MessageId>& ids, const can::dbc::Message& message) {
    const can::Frame frame{.id = message.id, .extended = message.extended};
    return std::ranges::any_of(ids, [&](const auto& id) { return id.matches(frame); });
}

}  // namespace

MessageRef refer_to(const model::System& system, std::size_t channel, const can::dbc::Message& message) {
    return {system.channels[channel].name + "." + message.name, channel, &message};
}

Result<std::size_t> find_channel(const model::System& system, std::string_view name) {
    if (const auto index = model::index_named(system.channels, name)) return *index;
    return Error{fmt::format("there is no channel '{}'", name), suggest(name, model::names_of(system.channels))};
}

Result<std::vector<MessageRef>> find_messages(const model::System& system, std::string_view name) {
    const std::size_t dot = name.find('.');
    if (dot == std::string_view::npos)
        return Error{fmt::format("'{}' is not the name of a message", name), "write CHANNEL.MESSAGE"};
    const auto index = find_channel(system, name.substr(0, dot));
    EXECUTOR_TRY(index);
    const model::Channel& channel = system.channels[*index];
    const std::string_view local = name.substr(dot + 1);
    if (const auto input = channel.index->inputs.find(local); input != channel.index->inputs.end()) {
        std::vector<MessageRef> messages;
        for (const can::dbc::Message* message : system.edges[channel.inputs[input->second].edge].messages)
            messages.push_back(refer_to(system, *index, *message));
        return messages;
    }
    const auto found = channel.index->messages.find(local);
    if (found == channel.index->messages.end()) {
        std::vector<std::string> known;
        for (const auto& [input, position] : channel.index->inputs) known.push_back(input);
        if (channel.database) std::ranges::move(model::names_of(channel.database->messages), std::back_inserter(known));
        std::ranges::sort(known);
        known.erase(std::unique(known.begin(), known.end()), known.end());
        return Error{fmt::format("channel '{}' has no message '{}'", channel.name, local), suggest(local, known)};
    }
    const can::dbc::Message* message = found->second;
    if (message->flaws.empty()) return std::vector{refer_to(system, *index, *message)};
    return Error{fmt::format("the DBC's '{}' cannot be used: {}", local, message->flaws[0].message),
                 fmt::format("correct its line {}", message->flaws[0].line)};
}

Result<std::vector<MessageRef>> find_messages_or_id(const model::System& system, std::string_view name) {
    std::string_view local = name;
    const auto channel = model::index_named(system.channels, take_until(local, '.'));
    if (!channel || !(local.starts_with("0x") || local.starts_with("0X"))) return find_messages(system, name);
    const auto id = parse_typed_number<std::uint32_t>(local);
    if (!id || *id > can::max_extended_id)
        return Error{fmt::format("'{}' is no id", local),
                     "give up to 0x7FF, or for 29 bits eight digits up to 0x1FFFFFFF"};
    const auto message = std::make_shared<const can::dbc::Message>(can::dbc::Message{
        .name = std::string{local}, .id = *id, .extended = *id > can::max_standard_id || local.size() == 10});
    return std::vector{MessageRef{std::string{name}, *channel, message.get(), message}};
}

Result<std::vector<SignalRef>> find_signals(const model::System& system, std::string_view name) {
    if (std::ranges::count(name, '.') != 2)
        return Error{fmt::format("'{}' is not the name of a signal", name), "write CHANNEL.MESSAGE.SIGNAL"};
    const std::string_view local = name.substr(name.rfind('.') + 1);
    const auto messages = find_messages(system, name.substr(0, name.rfind('.')));
    EXECUTOR_TRY(messages);
    std::vector<SignalRef> signals;
    for (const MessageRef& message : *messages) {
        const can::dbc::Signal* signal = message.message->find(local);
        if (signal == nullptr) {
            const auto& all = system.channels[message.channel].database->messages;
            const auto other = std::ranges::find_if(all, [&](const auto& each) { return each.find(local) != nullptr; });
            return Error{fmt::format("message '{}' has no signal '{}'", message.message->name, local),
                         other != all.end() ? fmt::format("'{}' has one", other->name)
                                            : suggest(local, model::names_of(message.message->signals))};
        }
        signals.push_back({message.name + "." + signal->name, message, signal});
    }
    return signals;
}

std::vector<MessageRef> inputs_of(const model::System& system) {
    std::vector<MessageRef> inputs;
    for (std::size_t index = 0; index < system.channels.size(); ++index) {
        if (!system.channels[index].database) continue;
        for (const can::dbc::Message& message : system.channels[index].database->messages) {
            const MessageRef ref = refer_to(system, index, message);
            const auto takes_it = [&](const model::Route& route) {
                return route.from == index && lists(route.ids, message);
            };
            const bool is_routed = message.flaws.empty() && std::ranges::any_of(system.routes, takes_it);
            // Nothing says what another ECU needs.
            const bool may_be_needed = !system.node.empty() && message.flaws.empty() &&
                                       system.channels[index].index->messages.at(message.name) == &message;
            if ((is_routed || may_be_needed || input_of(system, ref) != nullptr) && check_sendable(system, ref))
                inputs.push_back(ref);
        }
    }
    return inputs;
}

const model::Input* input_of(const model::System& system, const MessageRef& message) {
    const model::Channel& channel = system.channels[message.channel];
    const auto found = channel.index->input_of.find(message.message);
    return found != channel.index->input_of.end() ? &channel.inputs[found->second] : nullptr;
}

const model::Output* output_of(const model::System& system, const MessageRef& message) {
    const model::Channel& channel = system.channels[message.channel];
    const auto found = channel.index->output_of.find(message.message);
    return found != channel.index->output_of.end() ? &channel.outputs[found->second] : nullptr;
}

const can::detail::ProtectionConfig* protection_of(const model::System& system, const MessageRef& message) {
    const model::Channel& channel = system.channels[message.channel];
    if (const auto found = channel.index->protection_of.find(message.message);
        found != channel.index->protection_of.end())
        return &channel.inputs[found->second.first].protections[found->second.second].config;
    const model::Output* output = output_of(system, message);
    return output != nullptr && output->protection ? &output->protection->config : nullptr;
}

Duration cycle_of(const model::System& system, const MessageRef& message) {
    const model::Input* input = input_of(system, message);
    if (input == nullptr) return message.message->cycle_time;
    // The messages of a scan go together.
    const Duration cycle = system.edges[input->edge].messages[0]->cycle_time;
    if (cycle > Duration::zero() || input->timeout == Duration::zero()) return cycle;
    return std::max<Duration>(std::chrono::floor<std::chrono::milliseconds>(input->timeout / 3),
                              std::chrono::milliseconds{1});
}

Duration own_cycle_of(const model::System& system, const MessageRef& message) {
    if (const model::Output* output = output_of(system, message)) return output->period;
    return check_sendable(system, message) ? Duration::zero() : message.message->cycle_time;
}

Result<void> check_sendable(const model::System& system, const MessageRef& message) {
    const auto sends_it = [&](const model::Route& route) {
        return route.to == message.channel && lists(route.sent_ids, *message.message);
    };
    if (input_of(system, message) != nullptr) return {};
    const bool is_of_node = !system.node.empty() && message.message->sender == system.node;
    if (!is_of_node && output_of(system, message) == nullptr && std::ranges::none_of(system.routes, sends_it))
        return {};
    return Error{fmt::format("the system itself sends '{}'", message.name),
                 "the rig changes only what other nodes send; use 'expect' to look at this"};
}

}  // namespace executor::hil
