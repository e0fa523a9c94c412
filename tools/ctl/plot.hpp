#pragma once

#include <string>
#include <vector>

#include "tools/ctl/console.hpp"
#include "tools/ctl/selection.hpp"

namespace executor::ctl {

struct PlotOptions {
    std::string log;
    std::string page;
    std::vector<std::string> dbc_files{};
    std::vector<std::string> signals{};
    Selection selection{};
};

/// Writes a page with a chart for each signal. Of a damaged log it shows all before the damage, and fails.
/// Threads: any. Realtime: unsafe.
Result<void> plot(const PlotOptions& options, Console& console);

}  // namespace executor::ctl
