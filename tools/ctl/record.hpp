#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/core/result.hpp"
#include "tools/ctl/console.hpp"

namespace executor::ctl {

struct RecordOptions {
    std::string log;
    std::vector<std::string> interfaces{};
    std::optional<Duration> duration{};
};

/// Records until the duration is over, or SIGINT, SIGTERM or SIGHUP comes. Fails if any frame is missing from the log.
/// Threads: the main one. Realtime: unsafe.
Result<void> record(const RecordOptions& options, Console& console);

}  // namespace executor::ctl
