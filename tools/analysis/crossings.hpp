#pragma once

#include <span>

#include "tools/analysis/verdict.hpp"

/// What passes from one system to another, on its own board or beyond. Threads: any. Realtime: unsafe.
namespace executor::analysis {

/// Reports each subscription that a publication of its name would not reach.
void match_dds(std::span<const model::System> systems, model::Diagnostics& diagnostics);

/// Reports what the boards on one bus disagree about, and each `follows` that leads nowhere.
void check_crossings(std::span<const Verdict> boards, model::Diagnostics& diagnostics);

/// Gives each channel what the other boards' files say of its bus: its rates, errors and other nodes.
void share_buses(std::span<Verdict> boards);

/// Gives each board the frames that the others send on its buses, and each chain that follows another the time until
/// its own input, by the timings so far. Returns whether anything has changed.
bool exchange(std::span<Verdict> boards);

}  // namespace executor::analysis
