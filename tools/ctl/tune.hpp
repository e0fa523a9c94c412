#pragma once

#include <string>
#include <vector>

#include "tools/ctl/live.hpp"

namespace executor::ctl {

struct TuneOptions {
    std::string verb;    ///< "get" or "set"
    std::string system;  ///< empty: the only one
    std::vector<std::string> arguments;
};

/// Reads or changes the parameters of a running system. Threads: any. Realtime: unsafe.
Result<void> tune(const TuneOptions& options, const Print& print);

}  // namespace executor::ctl
