#pragma once

#include <vector>

#include "src/runtime/task/work_timing.hpp"

/// All in which a system differs in virtual time, beside its clock and its scheduler.
namespace executor::runtime {

/// A system's tables, less what only real threads and devices need. Threads: set-up. Realtime: unsafe.
class VirtualTables {
public:
    /// `can_fail`: faults may be injected. Otherwise no device ever fails, and no fallback is needed.
    VirtualTables(const detail::SystemConfig& real, bool can_fail);
    VirtualTables(const VirtualTables&) = delete;
    VirtualTables& operator=(const VirtualTables&) = delete;

    /// It refers to this object.
    [[nodiscard]] const detail::SystemConfig& config() const noexcept { return config_; }

private:
    std::vector<can::detail::ChannelConfig> channels_;
    std::vector<detail::TaskConfig> tasks_;
    std::vector<detail::WorkerConfig> workers_;
    detail::SystemConfig config_;
};

[[nodiscard]] const IWorkTiming& virtual_work_timing() noexcept;

}  // namespace executor::runtime
