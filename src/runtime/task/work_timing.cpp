#include "src/runtime/task/work_timing.hpp"

#include "src/core/hot_path.hpp"
#include "src/rt/futex.hpp"

namespace executor::runtime {
namespace {

class RealWorkTiming final : public IWorkTiming {
public:
    bool hold(Worker& worker, const Clock& clock, Time budget_end, Time injected_end) const noexcept override;
    [[nodiscard]] Time earliest_result(Time budget_end) const noexcept override;
    [[nodiscard]] bool has_result(StageDevice& device, std::uint32_t sequence) const noexcept override;
    [[nodiscard]] bool are_devices_asynchronous() const noexcept override { return true; }
};

EXECUTOR_HOT bool RealWorkTiming::hold(Worker& /*worker*/, const Clock& clock, Time /*budget_end*/,
                                       Time injected_end) const noexcept {
    for (std::atomic<std::uint32_t> unused{0}; injected_end != Time{} && clock.now() < injected_end;)
        rt::futex_wait(unused, 0, clock.to_monotonic(injected_end));  // a sleep that --strict allows
    return false;
}

EXECUTOR_HOT Time RealWorkTiming::earliest_result(Time /*budget_end*/) const noexcept { return {}; }

EXECUTOR_HOT bool RealWorkTiming::has_result(StageDevice& device, std::uint32_t sequence) const noexcept {
    return device.stage.done(sequence);
}

}  // namespace

const IWorkTiming& real_work_timing() noexcept {
    static const RealWorkTiming timing;
    return timing;
}

}  // namespace executor::runtime
