#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/hil/readers.hpp"
#include "tools/hil/values.hpp"
#include "tools/model/read_unsigned.hpp"

namespace executor::hil {
namespace {

using model::Mapping;
using model::Node;

class ActionReader {
public:
    ActionReader(const Scenario& scenario, model::Diagnostics& diagnostics)
        : scenario_{scenario}, system_{*scenario.system}, diagnostics_{diagnostics} {}

    decltype(Step::action) read(const std::string& action, const Node& node) {
        const auto among = [&](std::initializer_list<std::string_view> names) {
            const auto* const found = std::ranges::find(names, action);
            return found == names.end() ? -1 : static_cast<int>(found - names.begin());
        };
        if (action == "wait") return Wait{node.duration()};
        if (action == "set") return read_set(node);
        if (action == "ramp") return read_ramp(node);
        if (action == "play") return read_played_file(node, system_, diagnostics_);
        if (action == "send") return read_send(node);
        if (action == "tune") return read_tune(node, system_);
        if (action == "publish") return read_publication(node, scenario_);
        if (action == "switch" || action == "hold") {
            static_cast<void>(read_mode(node, system_));
            return Order{{{{}, action == "hold" ? can::Event::Kind::hold : can::Event::Kind::mode, node.text()}}};
        }
        if (action == "request") return read_request(node, system_);
        if (action == "unlock") return read_unlock(node, system_);
        if (action == "expect" && node.is_mapping() && model::index_named(node.entries(), "fault"))
            return read_expected_fault(node, system_);
        if (action == "flood") return read_flood(node);
        if (action == "bus_off") return read_bus_off(node);
        if (action == "slow" || action == "fail") return read_stage_fault(node, action == "slow");
        if (const int kind = among({"silence", "corrupt", "freeze", "delay"}); kind >= 0)
            return read_frame_fault(node, static_cast<FrameFault::Kind>(kind));
        const int kind = among({"expect", "never", "always", "period", "latency", "protected", "whenever"});
        return read_expectation(node, static_cast<Expectation::Kind>(kind), system_);
    }

private:
    [[nodiscard]] std::vector<SignalRef> signals_at(const Node& node) const {
        return look_up(node, system_, find_sent_signals).value_or(std::vector<SignalRef>{});
    }

    [[nodiscard]] Play read_set(const Node& node) const {
        Play play;
        const std::vector<model::Entry> entries = node.entries();
        if (entries.empty()) node.error("this sets nothing", "write {vehicle.Speed.Speed: 72}");
        for (const model::Entry& entry : entries) {
            for (const SignalRef& signal : signals_at(entry.key))
                play.curves.push_back({signal, {{{}, model::read_value(entry.value, *signal.signal).value_or(0)}}});
        }
        return play;
    }

    [[nodiscard]] Play read_ramp(const Node& node) const {
        const Mapping keys{node, "a ramp", scenario_keys().ramp};
        Play play;
        for (const SignalRef& signal : signals_at(keys["signal"])) {
            const auto raw = [&](const char* key) {
                return keys[key] ? model::read_value(keys[key], *signal.signal).value_or(0) : 0;
            };
            play.curves.push_back(
                {signal, {{{}, raw("from")}, {keys["over"].duration(), raw("to")}}, true, !keys["from"]});
            const auto is_its = [&](const auto& cycle) { return cycle.first.message == signal.of.message; };
            if (cycle_of(system_, signal.of) > Duration::zero() || std::ranges::any_of(scenario_.cycles, is_its))
                continue;
            keys["signal"].error(fmt::format("'{}' has no cycle time to be ramped at", signal.of.name),
                                 fmt::format("add 'cycles: {{{}: 10ms}}' above the steps", signal.of.name));
        }
        return play;
    }

    [[nodiscard]] Send read_send(const Node& node) const {
        const Mapping keys{node, "a frame", scenario_keys().send};
        const auto named = read_message(keys["message"], system_);
        const auto bytes = keys["data"] ? parse_hex_bytes(keys["data"].text()) : std::vector<std::uint8_t>{};
        if (!bytes) keys["data"].error(bytes.error().message, "write \"01 A5 FF\"");
        if (!named || !bytes) return {};
        const can::dbc::Message& message = *named->message;
        Send send{named->channel,
                  {.id = message.id,
                   .extended = message.extended,
                   .remote = keys["remote"].boolean(false),
                   .fd = keys["fd"].boolean(message.fd || bytes->size() > 8)},
                  keys["every"].duration(),
                  keys["for"].duration_or_zero(to_the_end)};
        can::Frame& frame = send.frame;
        frame.bit_rate_switch = keys["bit_rate_switch"].boolean(
            frame.fd && (message.fd ? message.bit_rate_switch : system_.channels[send.channel].data_bitrate != 0));
        if (frame.fd ? !can::is_wire_length(bytes->size()) : bytes->size() > 8) {
            keys["data"].error(fmt::format("no frame of this kind has {} bytes", bytes->size()),
                               "give up to 8, or with CAN FD 12, 16, 20, 24, 32, 48 or 64");
            return {};
        }
        if (frame.fd ? frame.remote : frame.bit_rate_switch)
            node.error("there is no such frame", "only a classic one can be remote, and only CAN FD switches its rate");
        frame.length = static_cast<std::uint8_t>(bytes->size());
        if (!frame.remote) std::ranges::copy(*bytes, frame.data.begin());
        if (keys["for"] && !keys["every"]) keys["for"].error("one frame does not last", "add 'every', or remove 'for'");
        if (keys["every"] && send.every < wire_time(system_.channels[send.channel], frame))
            keys["every"].error("the bus is not that fast", "give a longer time, or use 'flood'");
        return send;
    }

    /// Messages, scans, whole channels, or what a node sends.
    [[nodiscard]] std::vector<MessageRef> read_victims(const Node& node, const Mapping& keys) const {
        if (static_cast<bool>(keys["message"]) == static_cast<bool>(keys["node"]) && !keys.has_unknown_key())
            node.error("this needs 'message' or 'node'", "write {message: vehicle.Speed, for: 1s}");
        std::vector<MessageRef> victims;
        std::vector<std::string> channels;
        for (const Node& item : keys["message"].items()) {
            if (model::index_named(system_.channels, item.text())) {
                channels.push_back(item.text());
                continue;
            }
            for (const MessageRef& message :
                 look_up(item, system_, find_messages).value_or(std::vector<MessageRef>{})) {
                const Result<void> sendable = check_sendable(system_, message);
                sendable ? victims.push_back(message) : item.error(sendable.error().message, sendable.error().hint);
            }
        }
        add_whole_groups(keys["node"], channels, victims);
        return victims;
    }

    void add_whole_groups(const Node& node, const std::vector<std::string>& channels,
                          std::vector<MessageRef>& victims) const {
        if (!node && channels.empty()) return;
        std::vector<std::string> nodes;
        const std::string sender = node.text();
        for (std::size_t index = 0; index < system_.channels.size(); ++index) {
            const model::Channel& channel = system_.channels[index];
            for (std::size_t i = 0; channel.database && i < channel.database->messages.size(); ++i) {
                const MessageRef message = refer_to(system_, index, channel.database->messages[i]);
                if (!message.message->flaws.empty() || !check_sendable(system_, message)) continue;
                if (std::ranges::count(nodes, message.message->sender) == 0) nodes.push_back(message.message->sender);
                if ((node && message.message->sender == sender) || std::ranges::count(channels, channel.name) > 0)
                    victims.push_back(message);
            }
        }
        if (!sender.empty() && std::ranges::count(nodes, sender) == 0)
            node.error(fmt::format("no node '{}' sends to this system", sender), suggest(sender, nodes));
    }

    FrameFault read_frame_fault(const Node& node, FrameFault::Kind kind) {
        using Kind = FrameFault::Kind;
        const std::size_t errors = diagnostics_.errors();
        const Mapping keys{node, "this fault", kind == Kind::delay ? scenario_keys().delay : scenario_keys().frames};
        FrameFault fault{kind, read_victims(node, keys), keys["for"].duration(to_the_end), keys["by"].duration()};
        std::erase_if(fault.messages, [&](const MessageRef& message) {
            const can::detail::ProtectionConfig* protection = protection_of(system_, message);
            const model::Input* input = input_of(system_, message);
            const bool counts = (protection != nullptr && protection->counter.bits > 0) ||
                                (input != nullptr && input->counter != nullptr);
            const bool sums = protection != nullptr && protection->method != can::detail::Checksum::none;
            return (kind == Kind::corrupt && !sums) || (kind == Kind::freeze && !counts);
        });
        if (fault.messages.empty() && diagnostics_.errors() == errors) {
            const char* const part =
                kind == Kind::corrupt ? "checksum" : (kind == Kind::freeze ? "counter" : "message");
            node.error(fmt::format("there is no {} here for the rig to spoil", part),
                       "name a message that the system receives, with its 'protection'");
        }
        return fault;
    }

    [[nodiscard]] Flood read_flood(const Node& node) const {
        const Mapping keys{node, "a flood", scenario_keys().flood};
        const auto channel = look_up(keys["channel"], system_, find_channel);
        Flood flood{channel.value_or(0),
                    {.length = 8},
                    static_cast<double>(keys["load"].integer(80)) / 100,
                    keys["for"].duration(to_the_end)};
        const auto database = channel ? system_.channels[*channel].database : nullptr;
        while (database && std::ranges::count(database->messages, flood.frame.id, &can::dbc::Message::id) > 0)
            ++flood.frame.id;
        flood.frame.id = static_cast<std::uint32_t>(
            model::read_unsigned(keys["id"], 0, can::max_extended_id).value_or(flood.frame.id));
        flood.frame.extended = flood.frame.id > can::max_standard_id;
        return flood;
    }

    [[nodiscard]] BusOff read_bus_off(const Node& node) const {
        const Mapping keys{node, "a bus-off", scenario_keys().bus_off};
        return {look_up(keys["channel"], system_, find_channel).value_or(0), keys["for"].duration(to_the_end)};
    }

    [[nodiscard]] StageFault read_stage_fault(const Node& node, bool is_slow) const {
        const Mapping keys{node, "this fault", is_slow ? scenario_keys().slow : scenario_keys().fail};
        std::vector<std::string> stages;
        for (const model::Task& task : system_.tasks) {
            if (task.on_gpu()) stages.push_back(task.name);
        }
        const auto stage = keys["stage"].index_in(stages);
        const Duration takes = keys["takes"].duration();
        if (takes > std::chrono::hours{24})
            keys["takes"].error("no run takes more than a day", "use 'fail' for a stage that never ends");
        return {stage ? stages[*stage] : "", is_slow ? std::optional{takes} : std::nullopt,
                keys["for"].duration(to_the_end)};
    }

    const Scenario& scenario_;
    const model::System& system_;
    model::Diagnostics& diagnostics_;
};

}  // namespace

decltype(Step::action) read_action(const std::string& action, const Node& node, const Scenario& scenario,
                                   model::Diagnostics& diagnostics) {
    return ActionReader{scenario, diagnostics}.read(action, node);
}

}  // namespace executor::hil
