#pragma once

#include <algorithm>

#include "gen/system.hpp"

namespace battery {

/// From the pack's messages to the network's inputs.
struct Gather {
    static void run(gen::gather::Io& io) {
        if (!io.cells.valid() || !io.pack.valid()) return;
        Readings& readings = io.readings.write();
        float* next = readings.volts;
        for (const auto& message : *io.cells) {
            for (const double volts : {message.cell1, message.cell2, message.cell3, message.cell4})
                *next++ = static_cast<float>(volts);
        }
        readings.amps = static_cast<float>(io.pack->current);
        readings.celsius = static_cast<float>(io.pack->temperature);
    }
};

/// The emptiest cell limits a drive, and the fullest a charge.
struct Report {
    static void run(gen::report::Io& io) {
        if (!io.charges.valid()) return;
        const auto [lowest, highest] = std::ranges::minmax(io.charges->percent);
        io.charge.send({.lowest = std::clamp(static_cast<double>(lowest), 0.0, 100.0),
                        .highest = std::clamp(static_cast<double>(highest), 0.0, 100.0),
                        .known = true});
    }
};

}  // namespace battery
