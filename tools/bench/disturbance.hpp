#pragma once

#include "tools/bench/chain_run.hpp"

/// What something beside a chain costs its p99, which may be a tenth. Threads: one.
namespace executor::bench {

/// The two sides take short turns, so that a change of the machine's mood hits both. Each gets the drive's length in
/// all.
void report_disturbance(Figure figure, const Recording& drive, const Report& report,
                        const std::function<ChainRun(bool is_disturbed, Duration length)>& run);

using Disturb = Result<void> (*)(const Figure&, const runtime::detail::SystemConfig&, const Recording&, const Report&);

/// Calls `disturb` for the reference chain, where there is CUDA, and for that from a frame to a frame.
Result<void> disturb_both_chains(const Figure& figure, const Settings& settings, const Report& report, Disturb disturb);

}  // namespace executor::bench
