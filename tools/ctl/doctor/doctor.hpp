#pragma once

#include <string>
#include <vector>

#include "tools/ctl/live.hpp"

/// Threads: the main one. Realtime: unsafe.
namespace executor::ctl {

struct DoctorOptions {
    std::string file;
    std::vector<std::string> interfaces;  ///< CHANNEL=NAME
    std::optional<std::string> dds_interface;
    std::optional<Duration> measure;
};

/// Tries what the system needs of this machine, or measures its overheads. Fails if it would not run.
Result<void> doctor(const DoctorOptions& options, const Print& print);

}  // namespace executor::ctl
