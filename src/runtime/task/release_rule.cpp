#include "src/runtime/task/release_rule.hpp"

#include "src/core/hot_path.hpp"
#include "src/core/period.hpp"

namespace executor::runtime {

EXECUTOR_HOT Time ReleaseRule::due() const noexcept {
    if (is_triggered()) return trigger_->empty() ? never : Time{};
    return is_closed_.load(std::memory_order_relaxed) ? never : next_period_;
}

EXECUTOR_HOT bool ReleaseRule::release(Run& run, Time now) noexcept {
    if (is_triggered()) {
        ipc::Slot* const sample = trigger_->take();
        if (sample == nullptr) return false;
        run.slots[0] = sample;
        run.released_at = sample->stamp.committed;
        return true;
    }
    if (now < due()) return false;
    missed_periods_.add(advance_releases(next_period_, period_, now) - 1);
    periods_.add();
    run.released_at = next_period_ - period_;
    return true;
}

}  // namespace executor::runtime
