#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "can/codec/dbc.hpp"
#include "src/core/result.hpp"

/// Cycle times from a recording. Threads: any. Realtime: unsafe.
namespace executor::model {

/// A message for each id on that interface, named by its id, as long as its longest frame. One that came only once has
/// no cycle time.
[[nodiscard]] Result<std::vector<can::dbc::Message>> read_recorded_cycles(const std::filesystem::path& log,
                                                                          const std::string& interface);

/// Gives each message with no cycle time the recorded one, unless it is among `transmitted`. What the database knows
/// leaves `recorded`.
void take_cycles(can::dbc::Database& database, std::vector<can::dbc::Message>& recorded,
                 std::span<const can::dbc::Message* const> transmitted);

}  // namespace executor::model
