#include "src/dds/inlet.hpp"

namespace executor::dds {

Time Inlet::step() noexcept {
    if (!begin_step()) return never;
    if (const std::uint64_t missed = missed_.value(); missed != missed_in_chains_)
        topic_.lose(missed - std::exchange(missed_in_chains_, missed), clock_.now());
    // One at a time, so that the readers on this thread have their turn.
    if (const auto filled = filled_.try_pop()) {
        const Time now = clock_.now();
        --lent_;
        commit(*filled->slot, {filled->taken, filled->taken, now, filled->is_valid});
        count_sample(now);
        return Time{};
    }
    // Neither ring is ever full, since no more are lent than each holds.
    for (; lent_ < detail::lent_slots; ++lent_) static_cast<void>(empty_.try_push(&topic_.claim()));
    const auto timeout = take_timeout();
    if (!timeout) return silent_at();
    commit(topic_.claim(), *timeout);
    return Time{};
}

void Inlet::deliver(Time taken, bool is_valid) noexcept {
    static_cast<void>(filled_.try_push({*empty_.try_pop(), taken, is_valid}));
    waker_.wake();
}

}  // namespace executor::dds
