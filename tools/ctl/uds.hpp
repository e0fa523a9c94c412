#pragma once

#include "can/bus/bus.hpp"
#include "tools/ctl/decode.hpp"

namespace executor::ctl {

struct UdsOptions {
    std::string system;
    std::string verb;
    std::vector<std::string> arguments{};
    std::string interface {};
    std::string key_program{};  ///< gets a seed as its argument, and prints the key
    bool is_functional = false;
    Duration within = std::chrono::seconds{1};
};

using OpenBus = std::function<Result<std::unique_ptr<can::IBus>>(const std::string& interface)>;

/// A tester for the server that a system file describes. Threads: one. Realtime: unsafe.
Result<void> talk_uds(const UdsOptions& options, const OpenBus& open, const WriteText& write);

}  // namespace executor::ctl
