#include "tools/hil/read_steps.hpp"

#include <fmt/format.h>

#include "src/support/output_file.hpp"
#include "src/support/text.hpp"
#include "tools/hil/readers.hpp"

namespace executor::hil {
namespace {

using model::Mapping;
using model::Node;

constexpr std::size_t most_steps = 100'000;
constexpr std::size_t most_included_files = 64;
constexpr std::size_t deepest_sharing = 16;

/// "key: value, ..." as the file has it, for a step with no name.
std::string summary_of(const Node& node) {  // NOLINT(misc-no-recursion): as deep as a step
    std::vector<std::string> parts;
    if (node.is_sequence()) {
        for (const Node& item : node.items()) parts.push_back(flow_text(item));
    } else if (node.is_mapping()) {
        for (const model::Entry& entry : node.entries()) {
            if (!entry.value.is_mapping()) {
                parts.push_back(entry.name + ": " + summary_of(entry.value));
            } else if (entry.name != "fields") {
                parts.push_back(entry.name + ": " + flow_text(entry.value));
            }
        }
    } else {
        return node.text();
    }
    return fmt::to_string(fmt::join(parts, ", "));
}

void add_requirements(const Node& node, std::vector<std::string>& ids) {
    for (const Node& item : node.items()) {
        std::string id = item.text();
        if (id.size() > 200) item.error("this is no id", "give up to 200 characters");
        if (std::ranges::count(ids, id) == 0) ids.push_back(std::move(id));
    }
}

void check_evidence(const Node& requirement, std::span<const StepReader::Read> steps) {
    if (requirement && std::ranges::none_of(steps, [](const auto& each) { return each.step.is_expectation(); }))
        requirement.error("nothing here can fail, so it verifies nothing", "put 'requirement' on an expectation");
}

}  // namespace

void StepReader::add_shared(const Mapping& file) {  // NOLINT(misc-no-recursion): bounded by the files
    files_.push_back(file["shared"].location().file);
    for (const Node& name : file["include"].items()) include(name);
    for (const model::Entry& entry : file["shared"].entries()) {
        const auto [other, is_new] = shared_.emplace(entry.name, entry.value);
        if (!is_new) {
            entry.key.error(
                fmt::format("'{}' is shared by '{}' too", entry.name, other->second.location().file->path.string()),
                "rename one of them");
        }
        if (entry.value.items().empty()) entry.key.error("this has no steps", "list them below it, each with a dash");
    }
}

void StepReader::include(const Node& name) {  // NOLINT(misc-no-recursion): as above
    const std::filesystem::path path = model::path_beside(name, name.text()).lexically_normal();
    if (std::ranges::any_of(files_, [&](const auto& file) { return is_same_file(file->path, path); })) return;
    if (files_.size() > most_included_files)
        return name.error(fmt::format("more than {} files are included", most_included_files), "join some");
    const Node root = Node::load(path, name.location(), diagnostics_);
    if (!root) return;
    const Mapping file{root, "the file", scenario_keys().scenario};
    model::check_format(file);
    if (!file["shared"] && !file["include"]) name.error("this file shares no steps", "name them under 'shared' there");
    add_shared(file);
}

void StepReader::check_use(const std::string& variable, const Node& at) const {
    const auto has_it = [&](const auto& file) {
        return file->text.find("$" + variable) != std::string::npos ||
               file->text.find("${" + variable + "}") != std::string::npos;
    };
    if (!files_.empty() && std::ranges::none_of(files_, has_it))
        at.error(fmt::format("nothing uses '{}'", variable),
                 fmt::format("write ${} where its value belongs", variable));
}

std::vector<StepReader::Read> StepReader::read(const Node& steps, const std::optional<Node>& requirement) {
    Caller caller;
    if (requirement) add_requirements(*requirement, caller.requirements);
    std::vector<Read> all;
    const std::size_t errors = diagnostics_.errors();
    for (const Node& item : steps.items()) read_step(item, caller, all);
    if (requirement && diagnostics_.errors() == errors) check_evidence(*requirement, all);
    return all;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded
void StepReader::read_shared(const Mapping& keys, Caller caller, std::vector<Read>& steps) {
    const Node name = keys["do"];
    const auto found = shared_.find(name.text());
    if (found == shared_.end()) {
        std::vector<std::string> known;
        for (const auto& [each, node] : shared_) known.push_back(each);
        return name.error(
            fmt::format("no steps are shared as '{}'", name.text()),
            known.empty() ? "list them under 'shared', or 'include' their file" : suggest(name.text(), known));
    }
    if (std::ranges::count(caller.names, found->first) > 0 || caller.names.size() == deepest_sharing) {
        return name.error(fmt::format("shared steps do each other in a circle, or more than {} deep", deepest_sharing),
                          "let the innermost do no others");
    }
    model::Scope scope = name.scope();
    for (const model::Entry& entry : keys["with"].entries()) {
        scope.variables[entry.identifier()] = entry.value.text();
        check_use(entry.name, entry.key);
    }
    caller.names.push_back(found->first);
    for (const Node& item : found->second.in(std::move(scope)).items()) read_step(item, caller, steps);
}

void StepReader::read_step(const Node& node, Caller caller, std::vector<Read>& steps) {  // NOLINT(misc-no-recursion)
    if (++visits_ == most_steps + 1)
        node.error(fmt::format("there are more than {} steps", most_steps), "use 'play' or a sweep");
    if (visits_ > most_steps) return;
    const std::size_t errors = diagnostics_.errors();
    const Mapping keys{node, "a step", scenario_keys().step};
    std::vector<std::string> actions;
    for (const model::Key& key : scenario_keys().step) {
        if (key.name != "name" && key.name != "requirement" && key.name != "with" && keys[key.name])
            actions.push_back(key.name);
    }
    if (actions.size() != 1) {
        if (diagnostics_.errors() != errors) return;
        return node.error(
            actions.empty() ? "this step does nothing" : fmt::format("this step has {}", fmt::join(actions, " and ")),
            "begin each action with a dash of its own, as in '- wait: 1s'");
    }
    if (caller.line == 0) caller.line = node.location().line;
    add_requirements(keys["requirement"], caller.requirements);
    const std::size_t first = steps.size();
    if (actions[0] == "do") {
        read_shared(keys, std::move(caller), steps);
    } else {
        if (keys["with"]) keys["with"].error("only 'do' has 'with'", "remove it");
        const Node value = keys[actions[0]];
        Step step{keys["name"].text(), caller.line, read_action(actions[0], value, scenario_, diagnostics_)};
        if (step.name.empty() && diagnostics_.errors() == errors)
            step.name = excerpt(actions[0] + " " + summary_of(value), 160);
        if (!caller.names.empty()) step.name = fmt::format("{}: {}", fmt::join(caller.names, ": "), step.name);
        if (step.is_expectation()) step.requirements = std::move(caller.requirements);
        steps.push_back({std::move(step), node});
    }
    if (diagnostics_.errors() == errors) check_evidence(keys["requirement"], std::span{steps}.subspan(first));
}

}  // namespace executor::hil
