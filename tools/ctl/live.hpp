#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "src/core/result.hpp"
#include "tools/ctl/console.hpp"

/// Views of a running system, until Ctrl-C or its end. Threads: the main one. Realtime: unsafe.
namespace executor::ctl {

struct LiveOptions {
    std::string system;  ///< empty: the only one
    std::string topic;
    std::uint64_t count = 0;  ///< 0: no limit
    bool json = false;
    bool redraws = false;  ///< on a terminal
};

using Print = std::function<Result<void>(std::string_view)>;

Result<void> top(const LiveOptions& options, const Print& print);
Result<void> echo(const LiveOptions& options, const Print& print, Console& console);

}  // namespace executor::ctl
