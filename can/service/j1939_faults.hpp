#pragma once

#include "can/service/fault_memory.hpp"

namespace executor::can::j1939 {

/// A DM1, or with `is_active` false a DM2, of the confirmed faults that have an SPN. `memory` may be null.
/// Threads: one at a time. Realtime: unsafe.
[[nodiscard]] inline std::vector<std::uint8_t> fault_report(const FaultMemory* memory, bool is_active) {
    constexpr std::uint8_t no_flashing = 0xFF;
    constexpr std::uint8_t most_occurrences = 126;
    std::vector<std::uint8_t> bytes{0, no_flashing};
    for (std::size_t i = 0; memory != nullptr && i < memory->records().size(); ++i) {
        const detail::FaultConfig& fault = memory->config().faults[i];
        const FaultMemory::Record& record = memory->records()[i];
        if (!fault.spn || (record.status & fault_status::confirmed) == 0) continue;
        const bool fails = (record.status & fault_status::failed) != 0;
        if (fails) bytes[0] |= fault.lamps;
        if (fails != is_active) continue;
        Packer{bytes}.little(*fault.spn, 2).byte(*fault.spn >> 16U << 5U | fault.fmi);
        bytes.push_back(std::min(record.occurrences, most_occurrences));
    }
    if (bytes.size() == 2) Packer{bytes}.little(0, 4);
    if (bytes.size() < 8) bytes.resize(8, 0xFF);
    return bytes;
}

}  // namespace executor::can::j1939
