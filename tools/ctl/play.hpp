#pragma once

#include <string>
#include <vector>

#include "src/core/result.hpp"
#include "tools/ctl/console.hpp"

namespace executor::ctl {

struct PlayOptions {
    struct Route {
        std::string logged;  ///< the interface in the log
        std::string interface;
    };

    std::string log;
    std::vector<Route> routes{};  ///< empty: each interface of the log onto the one of its name
    double speed = 1;
};

/// Sends a log's frames at their pace. Fails at damage, and at a frame that a bus does not take.
/// Threads: any. Realtime: unsafe.
Result<void> play(const PlayOptions& options, Console& console);

}  // namespace executor::ctl
