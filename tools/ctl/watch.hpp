#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "can/bus/bus.hpp"
#include "tools/ctl/decode.hpp"

namespace executor::ctl {

struct WatchOptions {
    std::vector<std::string> interfaces;
    std::vector<std::string> dbc_files{};
    std::vector<std::string> signals{};
    Duration every = std::chrono::milliseconds{500};
    std::uint64_t count = 0;  ///< of views; 0: no limit
    bool json = false;
    bool redraws = false;  ///< on a terminal
};

using OpenBus = std::function<Result<std::unique_ptr<can::IBus>>(const std::string& interface)>;

/// Shows the latest value of each signal on some buses, until `stopping` is set. It sends nothing.
/// Threads: the main one. Realtime: unsafe.
Result<void> watch(const WatchOptions& options, const OpenBus& open, const WriteText& write, Console& console);

}  // namespace executor::ctl
