#include "src/runtime/simulate/virtual_time.hpp"

#include <algorithm>
#include <thread>

namespace executor::runtime {
namespace {

class VirtualWorkTiming final : public IWorkTiming {
public:
    bool hold(Worker& worker, const Clock& /*clock*/, Time budget_end, Time injected_end) const noexcept override {
        worker.hold_until(std::max(budget_end, injected_end));
        return true;
    }

    [[nodiscard]] Time earliest_result(Time budget_end) const noexcept override { return budget_end; }

    /// The clock stands still until the device has caught up with it.
    [[nodiscard]] bool has_result(StageDevice& device, std::uint32_t sequence) const noexcept override {
        const Time since = monotonic_now();
        device.note(device.stage.top_up());
        while (!device.stage.done(sequence) && device.failure() == nullptr) {
            const Duration waited = monotonic_now() - since;
            device.note(waited < std::chrono::minutes{1} ? device.stage.check()
                                                         : Error{"the device gave no answer for 60 s"});
            std::this_thread::sleep_for(detail::polling_pause(waited));
        }
        return device.failure() == nullptr;
    }

    [[nodiscard]] bool are_devices_asynchronous() const noexcept override { return false; }
};

}  // namespace

VirtualTables::VirtualTables(const detail::SystemConfig& real, bool can_fail)
    : channels_{real.channels.begin(), real.channels.end()},
      tasks_{real.tasks.begin(), real.tasks.end()},
      config_{real} {
    for (can::detail::ChannelConfig& channel : channels_) channel.is_live = false;
    for (detail::TaskConfig& task : tasks_) {
        // Nothing is gained by a waiting gate or reserved SMs, and they would slow a live system on the same GPU.
        task.dispatch = gpu::Dispatch::launch;
        task.reserve_sms = 0;
        task.starter = task.worker;
        if (!can_fail) task.fallback_budget = {};
    }
    const auto starters =
        std::ranges::find(real.workers, detail::WorkerConfig::Kind::starter, &detail::WorkerConfig::kind);
    workers_.assign(real.workers.begin(), starters);
    for (const detail::TaskConfig& task : tasks_)
        workers_[task.worker].follows_modes |= task.modes != detail::every_mode;
    config_.workers = workers_;
    config_.channels = channels_;
    config_.tasks = tasks_;
    config_.spins = {};
    config_.watchdog.thread.reset();
}

const IWorkTiming& virtual_work_timing() noexcept {
    static const VirtualWorkTiming timing;
    return timing;
}

}  // namespace executor::runtime
