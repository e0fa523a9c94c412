#pragma once

#include <string_view>
#include <vector>

#include "tools/hil/scenario.hpp"

/// What a scenario's names mean in a system. Threads: any.
namespace executor::hil {

[[nodiscard]] MessageRef refer_to(const model::System& system, std::size_t channel, const can::dbc::Message& message);

[[nodiscard]] Result<std::size_t> find_channel(const model::System& system, std::string_view name);
/// "channel.Message", or "channel.scan" for all of its messages.
[[nodiscard]] Result<std::vector<MessageRef>> find_messages(const model::System& system, std::string_view name);
/// Also "channel.0x7A8", for frames with that id and any length.
[[nodiscard]] Result<std::vector<MessageRef>> find_messages_or_id(const model::System& system, std::string_view name);
/// "channel.Message.Signal", or "channel.scan.Signal" for that of each message.
[[nodiscard]] Result<std::vector<SignalRef>> find_signals(const model::System& system, std::string_view name);

/// What the system receives, scans or routes: all that the restbus sends unasked.
[[nodiscard]] std::vector<MessageRef> inputs_of(const model::System& system);
/// Null unless the system receives it.
[[nodiscard]] const model::Input* input_of(const model::System& system, const MessageRef& message);
/// Null unless a task of the system writes it.
[[nodiscard]] const model::Output* output_of(const model::System& system, const MessageRef& message);
/// Null if it has none.
[[nodiscard]] const can::detail::ProtectionConfig* protection_of(const model::System& system,
                                                                 const MessageRef& message);
/// The DBC's cycle time, or else a third of the timeout. Zero if it has neither.
[[nodiscard]] Duration cycle_of(const model::System& system, const MessageRef& message);
/// At which the system sends it. Zero if it does not, or not cyclically.
[[nodiscard]] Duration own_cycle_of(const model::System& system, const MessageRef& message);
/// Fails for what the system itself sends.
Result<void> check_sendable(const model::System& system, const MessageRef& message);

}  // namespace executor::hil
