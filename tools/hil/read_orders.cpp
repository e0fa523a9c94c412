#include <fmt/format.h>

#include "src/support/text.hpp"
#include "tools/hil/fields.hpp"
#include "tools/hil/readers.hpp"

namespace executor::hil {

std::string flow_text(const model::Node& node) {  // NOLINT(misc-no-recursion): as deep as a map
    std::vector<std::string> parts;
    if (node.is_sequence()) {
        for (const model::Node& item : node.items()) parts.push_back(flow_text(item));
        return fmt::format("[{}]", fmt::join(parts, ", "));
    }
    if (!node.is_mapping()) return node.text();
    for (const model::Entry& entry : node.entries()) parts.push_back(entry.name + ": " + flow_text(entry.value));
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

const model::Parameter* find_parameter(const model::Entry& entry, const model::System& system) {
    std::vector<std::string> names;
    for (const model::Task& task : system.tasks) {
        for (const model::Parameter& parameter : task.parameters) {
            if (names.emplace_back(task.name + "." + parameter.name) == entry.name) return &parameter;
        }
    }
    entry.key.error(fmt::format("there is no parameter '{}'", entry.name), suggest(entry.name, names));
    return nullptr;
}

Result<can::Event> tuning_of(const std::string& name, const model::Parameter& parameter, std::string text) {
    if (!parameter.rules.is_live) {
        return Error{fmt::format("{} is not live", name),
                     "give it 'live: true' in the system file, or set it under the scenario's 'parameters'"};
    }
    if (const auto value = parse_parameter(text, parameter.initial.value, parameter.rules); !value)
        return Error{fmt::format("{} cannot be '{}'", name, excerpt(text)), value.error().hint};
    std::ranges::replace_if(text, is_blank, ' ');
    return can::Event{.kind = can::Event::Kind::tune, .name = name, .text = std::move(text)};
}

Order read_tune(const model::Node& node, const model::System& system) {
    Order order;
    const std::vector<model::Entry> entries = node.entries();
    if (entries.empty()) node.error("this tunes nothing", "write {brake.ttc: 1.5}");
    for (const model::Entry& entry : entries) {
        const model::Parameter* parameter = find_parameter(entry, system);
        if (parameter == nullptr) continue;
        const auto event = tuning_of(entry.name, *parameter, flow_text(entry.value));
        if (event) order.events.push_back(*event);
        if (!event)
            (parameter->rules.is_live ? entry.value : entry.key).error(event.error().message, event.error().hint);
    }
    return order;
}

std::optional<std::size_t> read_mode(const model::Node& node, const model::System& system) {
    if (!node || !system.modes.empty()) return node.index_in(model::names_of(system.modes));
    node.error("this system has no modes", "list them under 'modes' in its file");
    return std::nullopt;
}

Result<void> check_publishable(const Scenario& scenario, const model::Type& type) {
    if (type.size > std::size_t{1} << 20U)
        return Error{"the rig publishes samples of up to 1 MiB", "run the real publisher, with --socketcan"};
    if (scenario.publishes) return {};
    return Error{"this rig leaves topics to the real processes", "start it with 'publishes' true"};
}

Publication read_publication(const model::Node& node, const Scenario& scenario) {
    const model::System& system = *scenario.system;
    const model::Mapping keys{node, "a publication", scenario_keys().publish};
    std::vector<std::string> topics;
    for (const model::Import& import : system.imports) topics.push_back(system.edges[import.edge].name);
    if (topics.empty()) {
        node.error("no other process writes a topic of this system",
                   "only a topic with 'receive' can be published; reach the others through their tasks' inputs");
        return {};
    }
    const auto import = keys["topic"].index_in(topics);
    Publication publication{import.value_or(0), {}, keys["every"].duration(), keys["for"].duration(to_the_end)};
    if (keys["every"] && publication.every < std::chrono::microseconds{100})
        keys["every"].error("the rig is not that fast", "give at least 100us");
    if (keys["for"] && !keys["every"]) keys["for"].error("one sample does not last", "add 'every', or remove 'for'");
    if (!import) return publication;
    const model::Type& type = system.types[system.edges[system.imports[*import].edge].type];
    if (const auto possible = check_publishable(scenario, type); !possible) {
        keys["topic"].error(possible.error().message, possible.error().hint);
    } else if (keys["valid"].boolean(true)) {
        publication.bytes = read_sample(keys["fields"], system, type);
    }
    return publication;
}

}  // namespace executor::hil
