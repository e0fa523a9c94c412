#pragma once

#include <string>
#include <vector>

#include "tools/model/model.hpp"
#include "tools/model/yaml.hpp"

/// What a system needs of a CAN interface: a package sets it up, and the doctor checks it. Threads: any.
namespace executor::model {

/// The rates, and what else the controller must know of the bus.
void read_bit_timing(const Mapping& keys, Channel& channel);
/// Once it is known whether the channel itself uses CAN FD.
void check_fd(const Channel& channel, Diagnostics& diagnostics);

/// Whether any node on its bus sends CAN FD. A controller that is not set up for that destroys such frames.
[[nodiscard]] bool needs_fd(const Channel& channel);

/// For `ip link set ... type can`, such as "bitrate 500000". What the system file does not say is left as it is.
[[nodiscard]] std::vector<std::string> link_settings(const Channel& channel);
[[nodiscard]] std::int64_t restart_ms(const Channel& channel);

}  // namespace executor::model
