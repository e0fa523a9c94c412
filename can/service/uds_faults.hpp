#pragma once

#include "can/service/fault_memory.hpp"
#include "can/service/uds.hpp"

namespace executor::can::uds {

/// ReadDTCInformation. Appends what follows the sub-function in its response. Threads: one at a time.
[[nodiscard]] Refusal report_faults(const FaultMemory& memory, std::uint8_t report, Bytes arguments,
                                    std::vector<std::uint8_t>& response);

}  // namespace executor::can::uds
