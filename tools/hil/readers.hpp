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

[[nodiscard]] Expectation read_expectation(const model::Node& node, Expectation::Kind kind,
                                           const model::System& system);
/// A value with its lists and mappings, on one line.
[[nodiscard]] std::string flow_text(const model::Node& node);
/// Null after an error.
[[nodiscard]] const model::Parameter* find_parameter(const model::Entry& entry, const model::System& system);
[[nodiscard]] std::optional<std::size_t> read_mode(const model::Node& node, const model::System& system);
[[nodiscard]] Order read_tune(const model::Node& node, const model::System& system);
[[nodiscard]] Publication read_publication(const model::Node& node, const model::System& system);
[[nodiscard]] Request read_request(const model::Node& node, const model::System& system);
[[nodiscard]] Request read_unlock(const model::Node& node, const model::System& system);
/// An `expect` with a `fault`. It asks the UDS server, or with none the program.
[[nodiscard]] decltype(Step::action) read_expected_fault(const model::Node& node, const model::System& system);
[[nodiscard]] Play read_played_file(const model::Node& node, const model::System& system,
                                    model::Diagnostics& diagnostics);

}  // namespace executor::hil
