#pragma once

#include <span>

#include "tools/model/model.hpp"

namespace executor::analysis {

/// The processes of one board as one system, for analysis. A name that several have gets its system's in front.
/// Reports what they cannot share. Threads: any. Realtime: unsafe.
[[nodiscard]] model::System join(std::span<const model::System> systems, model::Diagnostics& diagnostics);

}  // namespace executor::analysis
