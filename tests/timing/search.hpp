#pragma once

#include "tests/timing/play.hpp"
#include "tools/analysis/timing.hpp"

namespace executor::test {

/// The worst that `plays` runs of a system show. The first make all sources strike at about one instant. Each later one
/// changes the phasing that has so far been worst for a bound, mostly one that it is still far from.
[[nodiscard]] Observations search(const model::System& system, const analysis::Timing& timing, unsigned plays,
                                  bool loses_devices = false);

/// A line for each bound that was exceeded, and for each loss that the analysis did not foresee.
[[nodiscard]] std::string violations(const analysis::Timing& timing, const Observations& seen,
                                     bool loses_devices = false);

}  // namespace executor::test
