#pragma once

#include <string>
#include <vector>

#include "src/core/result.hpp"
#include "tools/ctl/console.hpp"
#include "tools/ctl/selection.hpp"

namespace executor::ctl {

struct ConvertOptions {
    std::vector<std::string> inputs;
    std::string output;
    Selection selection{};
    std::vector<std::string> dbc_files{};  ///< to add decoded signals to an MCAP file
};

/// Leaves the output alone unless every input's start can be read. Of a damaged input it writes all before the damage,
/// and fails. Threads: any. Realtime: unsafe.
Result<void> convert(const ConvertOptions& options, Console& console);

}  // namespace executor::ctl
