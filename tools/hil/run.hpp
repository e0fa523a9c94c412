#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/hil/outcome.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

struct RunOptions {
    bool socketcan = false;
    bool ecu = false;  ///< no program is started
    bool best_effort = false;
    bool allows_other_build = false;
    bool fails_on_skip = false;
    double time_scale = 1;
    std::string program;
    std::string backend;
    std::vector<std::string> settings;
    std::map<std::string, std::string> interfaces;  ///< by channel
    std::string logs = "hil-logs";
    bool keeps_every_log = false;
    std::vector<std::filesystem::path> inputs;  ///< logs that scenarios play, and no kept one may replace
};

/// Threads: the main one.
[[nodiscard]] Outcome run_scenario(const Scenario& scenario, const RunOptions& options);

}  // namespace executor::hil
