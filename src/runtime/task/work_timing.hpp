#pragma once

#include "src/runtime/schedule/worker.hpp"
#include "src/runtime/task/stage_device.hpp"

namespace executor::runtime {

/// How long work takes: in real time as long as it does, and in virtual time as long as its budget.
/// Threads: any. Realtime: safe in real time.
class IWorkTiming {
public:
    virtual ~IWorkTiming() = default;

    /// After a task's code has run. `injected_end` is Time{} unless a fault makes the run longer. Returns true if the
    /// run is not over: the worker is then held, and steps the task again when it is.
    virtual bool hold(Worker& worker, const Clock& clock, Time budget_end, Time injected_end) const noexcept = 0;

    /// Until when a device's result is left unread, or Time{}.
    [[nodiscard]] virtual Time earliest_result(Time budget_end) const noexcept = 0;
    /// Whether the device has finished that sample by now.
    [[nodiscard]] virtual bool has_result(StageDevice& device, std::uint32_t sequence) const noexcept = 0;
    /// Whether devices finish at moments of their own, and so must be polled, or wake a worker.
    [[nodiscard]] virtual bool are_devices_asynchronous() const noexcept = 0;
};

[[nodiscard]] const IWorkTiming& real_work_timing() noexcept;

}  // namespace executor::runtime
