#pragma once

#include "tools/model/sections.hpp"

/// What the readers of the transports and services share.
namespace executor::model {

/// For the channel that is about to be added to `system`: the first before its messages, and the second after them.
void read_j1939_address(const Mapping& j1939, Channel& channel);
void read_transports(const Node& isotp, const Node& j1939, const Mapping& j1939_keys, Channel& channel, System& system);

/// J1939's keys of a message. The first changes its id.
void read_addresses(const Mapping& keys, const Channel& channel, bool is_transmitted, can::dbc::Message& message);
void read_destination(const Mapping& keys, const Channel& channel, const Edge& edge, Input& input,
                      Diagnostics& diagnostics);
void read_on_request(const Mapping& keys, const can::dbc::Message& message, const Channel& channel, Output& output);

/// Reads `fd`, `min_gap` and `n_as`, and returns its index. `channel` is `endpoint`'s.
std::size_t add_endpoint(Endpoint endpoint, const Mapping& keys, const Channel& channel, System& system);
/// An ISO-TP connection, whose two ids have those keys. Gives them to `endpoint` too.
[[nodiscard]] can::detail::IsoTpConfig read_link(const Mapping& keys, const char* receive, const char* transmit,
                                                 Endpoint& endpoint);
/// Reads `size` and `depth`.
[[nodiscard]] can::detail::PortConfig add_port(const Entry& entry, const Mapping& keys, const std::string& owner,
                                               std::size_t endpoint, std::array<PortType, 2> types,
                                               std::size_t usual_size, System& system);
[[nodiscard]] can::detail::MessageId read_one_id(const Node& node);
[[nodiscard]] std::optional<std::uint8_t> read_byte(const Node& node, std::uint8_t highest = 0xFF);
[[nodiscard]] can::detail::Access read_access(const Node& node, can::detail::Access::Needs usual, const System& system);

/// Once the routes are read too: an id has one meaning and one sender.
void check_endpoints(const System& system, Diagnostics& diagnostics);

}  // namespace executor::model
