#include "src/runtime/task/release_rule.hpp"

#include <algorithm>

#include "src/core/hot_path.hpp"
#include "src/core/period.hpp"

namespace executor::runtime {

void ReleaseRule::rest(bool rests, Time now) noexcept {
    if (std::exchange(rests_, rests) && !rests && next_period_ != never)
        static_cast<void>(advance_releases(next_period_, period_, now - Duration{1}));
}

EXECUTOR_HOT bool ReleaseRule::has_waiting_trigger() const noexcept {
    return std::ranges::any_of(
        triggers_, [](const Trigger& trigger) { return trigger.next != nullptr || !trigger.queue->empty(); });
}

EXECUTOR_HOT bool ReleaseRule::release(Run& run, Time now) noexcept {
    Trigger* oldest = nullptr;
    for (Trigger& trigger : triggers_) {
        if (trigger.next == nullptr) trigger.next = trigger.queue->take();
        if (trigger.next == nullptr) continue;
        if (oldest == nullptr || trigger.next->stamp.committed < oldest->next->stamp.committed) oldest = &trigger;
    }
    if (const Time due = period_due(); due <= now && (oldest == nullptr || due < oldest->next->stamp.committed)) {
        missed_periods_.add(advance_releases(next_period_, period_, now) - 1);
        periods_.add();
        run.trigger.reset();
        run.released_at = next_period_ - period_;
        return true;
    }
    if (oldest == nullptr) return false;
    run.trigger = static_cast<std::size_t>(oldest - triggers_.data());
    run.released_at = oldest->next->stamp.committed;
    run.slots[*run.trigger] = std::exchange(oldest->next, nullptr);
    return true;
}

std::uint64_t ReleaseRule::sum(std::uint64_t (ipc::Subscription::*count)() const noexcept) const noexcept {
    std::uint64_t total = 0;
    for (const Trigger& trigger : triggers_) total += (trigger.queue->*count)();
    return total;
}

}  // namespace executor::runtime
