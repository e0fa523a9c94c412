#pragma once

#include <span>

#include "tools/model/model.hpp"

namespace executor::analysis {

/// The processes of one board as one system, for analysis. A name that several have gets its system's in front.
/// Reports what they cannot share. Threads: any. Realtime: unsafe.
[[nodiscard]] model::System join(std::span<const model::System> systems, model::Diagnostics& diagnostics);

/// Reports what two channels on one bus disagree about.
void check_shared_bus(const model::System& system, const model::Channel& channel, const model::System& others,
                      const model::Channel& other, model::Diagnostics& diagnostics);

}  // namespace executor::analysis
