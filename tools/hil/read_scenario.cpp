#include "tools/hil/read_scenario.hpp"

#include <fmt/format.h>

#include "tools/hil/derive.hpp"
#include "tools/hil/read_steps.hpp"
#include "tools/hil/readers.hpp"

namespace executor::hil {
namespace {

using model::Mapping;
using model::Node;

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

void check_watches(const std::vector<StepReader::Read>& steps) {
    std::vector<Node> unwatched;  // expectations that no time has passed for
    bool runs_on = false;         // for a stimulus that no time has passed for
    for (const auto& [step, node] : steps) {
        const auto* expectation = std::get_if<Expectation>(&step.action);
        runs_on = runs_on || step.starts_lasting_stimulus();
        if (expectation != nullptr && expectation->length == to_the_end) {
            unwatched.push_back(node);
        } else if (expectation != nullptr ? expectation->length > Duration::zero() : step.is_any_of<Wait, Request>()) {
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
    if (auto system = is_new ? model::read_system(path, model::data_folder() / "targets", diagnostics_) : std::nullopt)
        known->second = std::make_shared<const model::System>(std::move(*system));
    return known->second;
}

std::shared_ptr<const model::System> ScenarioReader::read_subject(const Node& root, const Mapping& keys) {
    if (keys["node"] && keys["system"]) keys["node"].error("this has 'system' and 'node'", "remove one of them");
    if (keys["channels"] && !keys["node"])
        keys["channels"].error("a scenario has 'channels' only for a 'node'", "add 'node: NAME', or remove this");
    if (keys["node"] && options_.variant.empty()) return read_other_ecu(keys, diagnostics_);
    const std::string name = keys["node"] ? "." : keys.require("system", "../system.yaml").text();
    if (name.empty()) return nullptr;
    const std::filesystem::path path =
        options_.variant.empty() ? model::path_beside(root, name).lexically_normal() : options_.variant;
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) return load_system(path);
    keys["system"].error(fmt::format("there is no file '{}'", path.string()),
                         "the path counts from this file's folder");
    return nullptr;
}

Scenario ScenarioReader::read_opening(const Node& root, std::shared_ptr<const model::System> system) {
    const Mapping keys{root, "the scenario", scenario_keys().scenario};
    model::check_format(keys);
    const std::filesystem::path& file = root.location().file->path;
    Scenario scenario{keys["name"].text(file.stem()), file, system ? std::move(system) : read_subject(root, keys)};
    if (!scenario.system) return scenario;
    read_settings(keys, scenario);
    scenario.publishes = keys["publishes"].boolean(false) && !scenario.system->imports.empty();
    if (!scenario.system->node.empty() && !options_.is_for_recording) check_restbus_load(scenario, keys["channels"]);
    return scenario;
}

Scenario ScenarioReader::read_scenario(const Node& root, std::shared_ptr<const model::System> system) {
    Scenario scenario = read_opening(root, std::move(system));
    const Mapping keys{root, "the scenario", scenario_keys().scenario};
    const Node list = keys.require("steps", "[{wait: 1s}]");
    if (!scenario.system) return scenario;
    if (list && list.items().empty()) list.error("there are no steps", "add one such as '- wait: 1s'");
    StepReader reader{scenario, diagnostics_};
    reader.add_shared(keys);
    for (const auto& [variable, value] : root.scope().variables) reader.check_use(variable, keys["sweep"]);
    const bool is_asked_to_publish = std::exchange(scenario.publishes, keys["publishes"].boolean(true));
    std::vector<StepReader::Read> steps = reader.read(list, keys["requirement"]);
    if (!options_.is_for_recording) check_watches(steps);
    for (StepReader::Read& each : steps) scenario.steps.push_back(std::move(each.step));
    scenario.publishes = is_asked_to_publish || std::ranges::any_of(scenario.steps, &Step::is_any_of<Publication>);
    return scenario;
}

std::vector<Scenario> ScenarioReader::read_sweep(const Node& root) {
    const std::size_t errors = diagnostics_.errors();
    std::vector<Scenario> scenarios;
    for (Case& each : read_cases(Mapping{root, "the scenario", scenario_keys().scenario}["sweep"])) {
        if (diagnostics_.errors() != errors) break;
        // Anew, since the limit on a file's values is for one reading.
        const Node own = Node::from_text(*root.location().file, diagnostics_).in(std::move(each.scope));
        Scenario& scenario = scenarios.emplace_back(read_scenario(own, nullptr));
        scenario.name += fmt::format(" [{}]", each.text);
        scenario.number = scenarios.size();
    }
    return scenarios;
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
    const std::vector<model::Entry> entries = root.entries();
    const auto has = [&](auto... keys) { return (model::index_named(entries, keys) || ...); };
    if (has("shared", "include") && !has("steps", "system", "node")) return {};
    if (has("steps", "node") || !has("channels", "tasks", "extends")) {
        has("sweep") ? void(scenarios = read_sweep(root)) : scenarios.push_back(read_scenario(root, nullptr));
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
