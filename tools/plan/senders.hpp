#pragma once

#include "tools/plan/plan.hpp"

namespace executor::plan {

/// Sets the `sender` of each transmitted message and route. Needs the workers and stages.
/// Threads: any. Realtime: unsafe.
void choose_senders(Plan& plan, const model::System& system);

}  // namespace executor::plan
