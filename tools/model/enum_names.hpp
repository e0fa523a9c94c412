#pragma once

#include <array>

#include <executor/runtime/detail/config.hpp>

#include "src/core/priority.hpp"
#include "src/support/enum_name.hpp"
#include "tools/model/model.hpp"

/// What the words of a system file stand for. The keys' tables, the readers and the generator share these.
namespace executor::model {

using WatchdogAction = runtime::detail::WatchdogConfig::Action;

inline constexpr auto watchdog_actions = std::to_array<EnumName<WatchdogAction>>(
    {{WatchdogAction::report, "report"}, {WatchdogAction::substitute, "substitute"}, {WatchdogAction::exit, "exit"}});

inline constexpr auto strictnesses = std::to_array<EnumName<Strictness>>(
    {{Strictness::enforce, "enforce"}, {Strictness::warn, "warn"}, {Strictness::prove, "prove"}});

inline constexpr auto stage_priorities =
    std::to_array<EnumName<int>>({{0, "low"}, {1, "normal"}, {2, "high"}, {highest_priority, "critical"}});

inline constexpr auto data_id_modes =
    std::to_array<EnumName<can::detail::DataIdMode>>({{can::detail::DataIdMode::both, "both"},
                                                      {can::detail::DataIdMode::low, "low"},
                                                      {can::detail::DataIdMode::alternating, "alt"},
                                                      {can::detail::DataIdMode::nibble, "nibble"}});

}  // namespace executor::model
