#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/hil/derive.hpp"
#include "tools/hil/readers.hpp"
#include "tools/hil/values.hpp"
#include "tools/model/read_unsigned.hpp"

namespace executor::hil {
namespace {

using model::Mapping;
using model::Node;

/// "key: value, ..." as the file has it, for a step with no name.
std::string summary_of(const Node& node) {  // NOLINT(misc-no-recursion): as deep as a step
    std::vector<std::string> parts;
    if (node.is_sequence()) {
        for (const Node& item : node.items()) parts.push_back(flow_text(item));
    } else if (node.is_mapping()) {
        for (const model::Entry& entry : node.entries()) {
            if (!entry.value.is_mapping()) parts.push_back(entry.name + ": " + summary_of(entry.value));
        }
    } else {
        return node.text();
    }
    return fmt::to_string(fmt::join(parts, ", "));
}

class StepReader {
public:
    StepReader(const Scenario& scenario, model::Diagnostics& diagnostics)
        : scenario_{scenario}, system_{*scenario.system}, diagnostics_{diagnostics} {}

    Step read(const Node& node) {
        const std::size_t errors = diagnostics_.errors();
        const Mapping keys{node, "a step", scenario_keys().step};
        std::vector<std::string> actions;
        for (const model::Key& key : scenario_keys().step) {
            if (key.name != "name" && keys[key.name]) actions.push_back(key.name);
        }
        if (actions.size() != 1) {
            if (diagnostics_.errors() == errors) {
                node.error(actions.empty() ? "this step does nothing"
                                           : fmt::format("this step has {}", fmt::join(actions, " and ")),
                           "begin each action with a dash of its own, as in '- wait: 1s'");
            }
            return {};
        }
        const Node value = keys[actions[0]];
        Step step{keys["name"].text(), node.location().line, read_action(actions[0], value)};
        if (step.name.empty() && diagnostics_.errors() == errors)
            step.name = excerpt(actions[0] + " " + summary_of(value), 160);
        return step;
    }

private:
    decltype(Step::action) read_action(const std::string& action, const Node& node) {
        const auto among = [&](std::initializer_list<std::string_view> names) {
            const auto* const found = std::ranges::find(names, action);
            return found == names.end() ? -1 : static_cast<int>(found - names.begin());
        };
        if (action == "wait") return Wait{node.duration()};
        if (action == "set") return read_set(node);
        if (action == "ramp") return read_ramp(node);
        if (action == "play") return read_played_file(node, system_, diagnostics_);
        if (action == "tune") return read_tune(node, system_);
        if (action == "publish") return read_publication(node, system_);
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
        const int kind = among({"expect", "never", "always", "period", "latency", "protected"});
        return read_expectation(node, static_cast<Expectation::Kind>(kind), system_);
    }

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

void read_settings(const Mapping& keys, Scenario& scenario) {
    for (const model::Entry& entry : keys["parameters"].entries()) {
        if (find_parameter(entry, *scenario.system) != nullptr)
            scenario.settings.push_back(entry.name + "=" + flow_text(entry.value));
    }
    for (const model::Entry& entry : keys["cycles"].entries()) {
        const Duration cycle = entry.value.duration_or_zero();
        if (cycle > Duration::zero() && cycle < std::chrono::microseconds{100})
            entry.value.error("no bus is that fast", "give at least 100us, or 0 to send it only when it is set");
        for (const MessageRef& message :
             look_up(entry.key, *scenario.system, find_messages).value_or(std::vector<MessageRef>{})) {
            const Result<void> sendable = check_sendable(*scenario.system, message);
            if (!sendable) entry.key.error(sendable.error().message, sendable.error().hint);
            scenario.cycles.emplace_back(message, cycle);
        }
    }
    if (std::string backend = keys["backend"].choice(); !backend.empty()) scenario.backend = std::move(backend);
    if (keys["program"]) scenario.program = model::path_beside(keys["program"], keys["program"].text());
}

void read_steps(const Node& node, Scenario& scenario, model::Diagnostics& diagnostics) {
    StepReader reader{scenario, diagnostics};
    std::vector<Node> unwatched;  // expectations that no time has passed for
    bool runs_on = false;         // for a stimulus that no time has passed for
    for (const Node& item : node.items()) {
        const Step& step = scenario.steps.emplace_back(reader.read(item));
        const auto* expectation = std::get_if<Expectation>(&step.action);
        runs_on = runs_on || step.starts_lasting_stimulus();
        if (expectation != nullptr && expectation->length == to_the_end) {
            unwatched.push_back(item);
        } else if (expectation != nullptr
                       ? expectation->length > Duration::zero()
                       : std::holds_alternative<Wait>(step.action) || std::holds_alternative<Request>(step.action)) {
            unwatched.clear();
            runs_on = false;
        }
    }
    if (runs_on) return;
    for (const Node& item : unwatched)
        item.error("the scenario ends before this has watched anything", "give it 'for', or add a 'wait' below");
}

}  // namespace

std::shared_ptr<const model::System> ScenarioReader::load_system(const std::filesystem::path& path) {
    // By its folder, from which its own paths count even if it is a link.
    std::error_code ignored;
    const auto folder = std::filesystem::weakly_canonical(std::filesystem::absolute(path).parent_path(), ignored);
    const auto [known, is_new] = systems_.try_emplace(folder / path.filename());
    if (auto system = is_new ? model::read_system(path, targets_, diagnostics_) : std::nullopt)
        known->second = std::make_shared<const model::System>(std::move(*system));
    return known->second;
}

Scenario ScenarioReader::read_scenario(const Node& root, std::shared_ptr<const model::System> system) {
    const Mapping keys{root, "the scenario", scenario_keys().scenario};
    model::check_format(keys);
    const std::filesystem::path& file = root.location().file->path;
    Scenario scenario{keys["name"].text(file.stem()), file, std::move(system)};
    if (const std::string name = keys["system"].text(); !scenario.system && !name.empty()) {
        const std::filesystem::path path =
            variant_.empty() ? model::path_beside(root, name).lexically_normal() : variant_;
        if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
            scenario.system = load_system(path);
        } else {
            keys["system"].error(fmt::format("there is no file '{}'", path.string()),
                                 "the path counts from this file's folder");
        }
    }
    if (!scenario.system) return scenario;
    read_settings(keys, scenario);
    read_steps(keys["steps"], scenario, diagnostics_);
    if (keys["steps"] && scenario.steps.empty())
        keys["steps"].error("there are no steps", "add one such as '- wait: 1s'");
    return scenario;
}

std::vector<Scenario> ScenarioReader::read(const std::filesystem::path& path) {
    const std::size_t errors = diagnostics_.errors();
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
        diagnostics_.error({}, {fmt::format("'{}' is a folder", path.string()),
                                "name its files, as in " + (path / "*.yaml").string()});
        return {};
    }
    const Node root = Node::load(path, {}, diagnostics_);
    if (!root) return {};
    std::vector<Scenario> scenarios;
    const auto marks_a_system = [](const model::Entry& entry) {
        return entry.name == "channels" || entry.name == "tasks" || entry.name == "extends";
    };
    if (std::ranges::none_of(root.entries(), marks_a_system) || model::index_named(root.entries(), "steps")) {
        scenarios.push_back(read_scenario(root, nullptr));
    } else if (const auto system = load_system(path)) {
        for (const auto& [name, text] : derive_scenarios(*system, path.filename())) {
            const Node derived = Node::from_text({path.parent_path() / (name + ".yaml"), text}, diagnostics_);
            scenarios.push_back(read_scenario(derived, system));
            scenarios.back().is_derived = true;
        }
        if (scenarios.empty()) diagnostics_.error({root.location().file}, nothing_to_derive());
    }
    if (diagnostics_.errors() != errors) scenarios.clear();
    return scenarios;
}

}  // namespace executor::hil
