#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "tools/model/model.hpp"
#include "tools/model/yaml.hpp"

/// The readers of a system file's sections. Each needs those above it to have run.
namespace executor::model {

void read_modes(const Node& node, System& system);
void read_target(const Node& node, const std::filesystem::path& built_in, System& system, Diagnostics& diagnostics);
void read_channels(const Node& node, System& system, Diagnostics& diagnostics);
void read_routes(const Node& node, System& system, Diagnostics& diagnostics);
void read_types(const Node& node, System& system, Diagnostics& diagnostics);
void read_topics(const Node& node, System& system);
void read_dds(const Node& node, System& system);
void read_tasks(const Node& node, System& system, Diagnostics& diagnostics);
void read_chains(const Node& node, System& system);
/// The server and its routines, which come before the tasks.
void read_uds(const Mapping& diagnostics, System& system);
/// The rest of that section, after the chains.
void read_fault_memory(const Mapping& diagnostics, System& system);
void read_xcp(const Node& node, System& system);

/// Every mode, if `node` is absent.
[[nodiscard]] ModeSet read_mode_set(const Node& node, const System& system);
[[nodiscard]] std::vector<can::detail::SwitchConfig> read_switches(const Node& node, const can::dbc::Message& message,
                                                                   const System& system);
/// Appends an id or a range, as the fewest aligned blocks.
void read_id_range(const Node& node, std::vector<can::detail::MessageId>& ids);
[[nodiscard]] bool overlap(const can::detail::MessageId& left, const can::detail::MessageId& right);
/// For the channel that is about to be added to `system`, once its messages are read.
void read_raw_ports(const Node& node, Channel& channel, System& system);
/// Reads `queue` and `burst`.
void read_queue(const Mapping& keys, Edge& edge, std::size_t usual);
void read_pages(const Node& node, Edge& scan);
void read_parameters(const Node& node, Task& task, System& system);
/// A list of bytes, or with a tag a struct of that and such a list.
struct PortType {
    std::string_view name{};
    std::string_view tag{};
};
[[nodiscard]] std::size_t add_message_type(const Node& at, const PortType& port, std::size_t size, System& system);
/// Adds the type of a stage's live parameters.
[[nodiscard]] std::size_t add_live_type(const Task& stage, System& system);
/// Adds the type of a network's state, which has this many f32.
[[nodiscard]] std::size_t add_state_type(const Task& task, std::size_t numbers, System& system);
/// Reads and compiles the task's `network`, once the rest of the task is read.
void read_network(const Mapping& keys, Task& task, System& system);
void check_tasks(System& system, bool writers_are_known, Diagnostics& diagnostics);
/// Spins, timeouts and ages that do not fit their periods.
void check_times(const System& system, Diagnostics& diagnostics);

/// Gives an offset to each cyclic message that has none, so that they do not bunch.
void choose_offsets(Channel& channel);

/// Limits the frames in the kernel to one where that helps, and no adapter is too slow for it.
void choose_tx_depth(Channel& channel, const System& system);

/// Negative if there is none.
int read_cpu(const Node& node, const System& system);

/// Reads `priority` and `cpu`, and checks that no other thread has the name.
Thread read_thread(const Entry& entry, const Mapping& keys, int default_priority, const System& system);

/// Reads the keys that only a GPU stage has, once the rest of `task` is read.
void read_stage(const Entry& entry, const Mapping& keys, const System& system, Task& task);

/// The frame for a `substitute`: start values, but for the signals given.
can::Frame read_substitute(const Node& node, const can::dbc::Message& message);

/// The raw bits of a number or a label.
[[nodiscard]] Result<std::uint64_t> parse_value(const std::string& text, const can::dbc::Signal& signal);
[[nodiscard]] std::optional<std::uint64_t> read_value(const Node& node, const can::dbc::Signal& signal);
/// Raw values, one for each signal, and the frame that has them.
[[nodiscard]] std::vector<std::uint64_t> start_values(const can::dbc::Message& message);
[[nodiscard]] can::Frame frame_of(const can::dbc::Message& message, const std::vector<std::uint64_t>& raw_values);
/// Reports a format that this release does not read.
void check_format(const Mapping& file);

/// A path given in a file, which counts from that file's folder.
[[nodiscard]] std::filesystem::path path_beside(const Node& node, const std::string& path);

template <class Item>
[[nodiscard]] std::optional<std::size_t> index_named(const std::vector<Item>& items, std::string_view name) {
    const auto found = std::ranges::find_if(items, [&](const Item& item) { return item.name == name; });
    if (found == items.end()) return std::nullopt;
    return static_cast<std::size_t>(found - items.begin());
}

template <class... Lists>
[[nodiscard]] std::vector<std::string> names_of(const Lists&... lists) {
    std::vector<std::string> names;
    (std::ranges::for_each(lists, [&](const auto& item) { names.emplace_back(item.name); }), ...);
    return names;
}

}  // namespace executor::model
