#pragma once

#include <string>
#include <utility>

#include "src/runtime/dataflow/dataflow.hpp"
#include "src/runtime/notify.hpp"

namespace executor::runtime {

/// Tells the user when a stage's device is lost or silent, and when it answers again.
/// Threads: the one that runs the system. Realtime: unsafe.
class DeviceMonitor {
public:
    /// Of the first stage in trouble.
    [[nodiscard]] static Result<void> health(Dataflow& dataflow) {
        for (const Task& task : dataflow.tasks()) {
            if (task.on_gpu) EXECUTOR_TRY(task.on_gpu->health());
        }
        return {};
    }

    void watch(Dataflow& dataflow, const Notify& notify) {
        if (dataflow.config().gpus.empty()) return;
        const Result<void> found = health(dataflow);
        const std::string trouble = found ? "" : found.error().message + "; " + found.error().hint;
        if (std::exchange(told_, trouble) != trouble) notify(found ? "the device answers again" : trouble);
    }

private:
    std::string told_;
};

}  // namespace executor::runtime
