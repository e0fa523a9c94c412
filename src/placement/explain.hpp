#pragma once

#include <span>

#include "src/placement/reservation.hpp"

namespace executor::placement {

/// Threads: under the placer's lock. Realtime: unsafe.
[[nodiscard]] PlacementDecision describe(std::span<const Kind::Place> places, std::span<const Bid> bids,
                                         const Chooser& chooser, Chooser::Choice choice);

}  // namespace executor::placement
