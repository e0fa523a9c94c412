#pragma once

#include <optional>

#include "tools/hil/names.hpp"
#include "tools/hil/scenario_keys.hpp"
#include "tools/model/sections.hpp"

/// The readers of a scenario's parts. Each reports its mistakes where they stand.
namespace executor::hil {

/// Nothing if `node` is absent, or after an error.
template <class Find>
auto look_up(const model::Node& node, const model::System& system, Find find)
    -> std::optional<std::remove_cvref_t<decltype(*find(system, ""))>> {
    const std::string name = node.text();
    if (name.empty()) return std::nullopt;
    const auto found = find(system, name);
    if (found) return *found;
    node.error(found.error().message, found.error().hint);
    return std::nullopt;
}

/// find_signals(), for those that the rig may send.
[[nodiscard]] Result<std::vector<SignalRef>> find_sent_signals(const model::System& system, std::string_view name);

/// Every key of a step that says what it does, but `do`.
[[nodiscard]] decltype(Step::action) read_action(const std::string& action, const model::Node& node,
                                                 const Scenario& scenario, model::Diagnostics& diagnostics);
[[nodiscard]] Condition read_condition(const model::Node& node, const model::Mapping& keys,
                                       const model::System& system);
/// With `takes_scan`, a scan stands for the message that comes last.
[[nodiscard]] std::optional<MessageRef> read_message(const model::Node& node, const model::System& system,
                                                     bool takes_scan = false);
[[nodiscard]] BytePattern read_pattern(const model::Node& node);
[[nodiscard]] Expectation read_expectation(const model::Node& node, Expectation::Kind kind,
                                           const model::System& system);
/// A value with its lists and mappings, on one line.
[[nodiscard]] std::string flow_text(const model::Node& node);
/// Null after an error.
[[nodiscard]] const model::Parameter* find_parameter(const model::Entry& entry, const model::System& system);
[[nodiscard]] std::optional<std::size_t> read_mode(const model::Node& node, const model::System& system);
/// Fails unless the parameter is live, and can have that value.
[[nodiscard]] Result<can::Event> tuning_of(const std::string& name, const model::Parameter& parameter,
                                           std::string text);
Result<void> check_publishable(const Scenario& scenario, const model::Type& type);
/// From a scenario's `node` and `channels`. Null after an error.
[[nodiscard]] std::shared_ptr<const model::System> read_other_ecu(const model::Mapping& keys,
                                                                  model::Diagnostics& diagnostics);
/// Reports a bus that cannot carry what the restbus would send.
void check_restbus_load(const Scenario& scenario, const model::Node& at);
[[nodiscard]] Order read_tune(const model::Node& node, const model::System& system);
[[nodiscard]] Publication read_publication(const model::Node& node, const Scenario& scenario);
[[nodiscard]] Request read_request(const model::Node& node, const model::System& system);
[[nodiscard]] Request read_unlock(const model::Node& node, const model::System& system);
/// An `expect` with a `fault`. It asks the UDS server, or with none the program.
[[nodiscard]] decltype(Step::action) read_expected_fault(const model::Node& node, const model::System& system);
[[nodiscard]] Play read_played_file(const model::Node& node, const model::System& system,
                                    model::Diagnostics& diagnostics);

}  // namespace executor::hil
