#include "src/runtime/schedule/spinner.hpp"

#include <algorithm>

namespace executor::runtime {

EXECUTOR_HOT Time Spinner::step() noexcept {
    // Whatever else runs on the core wears the caches down.
    constexpr std::chrono::microseconds warm_for{250};
    const Time now = clock_.now();
    if (std::exchange(samples_, topic_.written()) != samples_) {
        if (began_ != never) caught_.add();
        end_spin(now);
        begins_ = config_.is_scan ? never : predict();
    }
    if (config_.is_scan && topic_.begun() != never && std::exchange(last_scan_, topic_.begun()) != last_scan_)
        begins_ = std::min(begins_, now);
    if (begins_ == never) return never;
    if (now >= begins_ + config_.length) {
        end_spin(now);
        return begins_ = never;
    }
    if (const Time begins = std::max(begins_, rests_until_); now < begins) return begins;
    if (began_ == never) {
        began_ = now;
        warmed_ = {};
        ++worker_.spinners;
    }
    if (now - warmed_ > warm_for) {
        warmed_ = now;
        topic_.warm_up();
        worker_.warm_up_all();
        rehearsal_->step();
    }
    return now;
}

Time Spinner::predict() noexcept {
    const Time before = std::exchange(last_arrival_, topic_.last_arrival());
    if (before == never || last_arrival_ == never) return never;
    std::shift_right(intervals_.begin(), intervals_.end(), 1);
    intervals_[0] = last_arrival_ - before;
    // The median, so that neither a lost sample nor a late one misleads it.
    auto sorted = intervals_;
    std::ranges::sort(sorted);
    const Duration period = sorted[sorted.size() / 2];
    return period < 2 * config_.length ? never : last_arrival_ + period - config_.length / 2;
}

void Spinner::end_spin(Time now) noexcept {
    if (began_ == never) return;
    const Duration spun = std::min(now, begins_ + config_.length) - std::exchange(began_, never);
    --worker_.spinners;
    worker_.unprompted_work += spun;
    rests_until_ = now + spun;
    spun_ns_.add(static_cast<std::uint64_t>(spun.count()));
}

SpinStats Spinner::stats() const {
    return {std::string{topic_.config().name}, Duration{spun_ns_.value()}, caught_.value(), topic_.written()};
}

}  // namespace executor::runtime
