#pragma once

#include "tools/model/keys.hpp"

namespace executor::hil {

/// Every key of a scenario file.
struct ScenarioKeys {
    model::Section ramp, play, send, frames, delay, flood, bus_off, slow, fail, publish, request;
    model::Section other, condition, expect, watch, whenever, period, latency, protection;
    model::Section range, step, scenario;
};

/// Threads: any.
[[nodiscard]] const ScenarioKeys& scenario_keys();

}  // namespace executor::hil
