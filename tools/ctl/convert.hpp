#pragma once

#include <string>

#include "src/core/result.hpp"
#include "tools/ctl/console.hpp"

namespace executor::ctl {

struct ConvertOptions {
    std::string input;
    std::string output;
};

/// Leaves the output alone unless the input's start can be read. Of a damaged input it writes all before the damage,
/// and fails. Threads: any. Realtime: unsafe.
Result<void> convert(const ConvertOptions& options, Console& console);

}  // namespace executor::ctl
