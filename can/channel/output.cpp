#include "can/channel/output.hpp"

#include <algorithm>

#include "src/core/hot_path.hpp"
#include "src/core/period.hpp"

namespace executor::can {

void Output::start(Time now) noexcept {
    if (config_.period > Duration::zero()) period_due_ = now + config_.offset;
    gap_ends_ = now;
    changed_.store(config_.on_write && config_.substitute, std::memory_order_relaxed);
}

EXECUTOR_HOT const Frame* Output::poll(Time now) noexcept {
    // A cyclic message passes values over by design, unless one has had its cycle or grown too old.
    if (unsent_ && !config_.on_write && (writes_.empty() ? expires_ <= now : now - period_due_ >= config_.period))
        [[unlikely]] {
        drop_value();
    }
    const bool is_stopped = stopped_.load(std::memory_order_relaxed);
    if (!is_stopped) take_write();
    const bool is_withheld = is_withheld_.load(std::memory_order_relaxed);
    const bool is_newly_withheld = !std::exchange(was_withheld_, is_withheld) && is_withheld && !is_stopped;
    if (expires_ <= now || is_newly_withheld || (is_withheld && value_ != nullptr)) replace(nullptr);
    if (send_due() > now) return nullptr;
    if (value_ != nullptr) return protect(*reinterpret_cast<const Frame*>(value_->payload));
    if (config_.substitute) return protect(*config_.substitute);
    changed_.store(false, std::memory_order_relaxed);
    advance_period(now);
    return nullptr;
}

EXECUTOR_HOT const Frame* Output::protect(const Frame& frame) noexcept {
    if (!protection_) return &frame;
    is_protecting_.store(true, std::memory_order_relaxed);
    protection_->fill(protected_ = frame);
    is_protecting_.store(false, std::memory_order_relaxed);
    return &protected_;
}

EXECUTOR_HOT void Output::take_write() noexcept {
    ipc::Slot* write = writes_.take();
    if (write == nullptr) return;
    if (write->stamp.valid) return replace(write);
    write->release();
    ++settled_;
    replace(nullptr);
}

EXECUTOR_HOT void Output::replace(ipc::Slot* value) noexcept {
    if (unsent_ && config_.on_write) {
        counters_.superseded.add();
        for (const std::size_t chain : config_.chains) {
            const monitor::Origin origin = value_->origins[chain];
            const bool lives_on =
                value != nullptr && value->origins[chain].is_repeat && value->origins[chain].time == origin.time;
            if (!lives_on) chains_[chain].lose(&monitor::Chain::superseded, origin);
        }
    }
    if (unsent_ && !config_.on_write) ++settled_;
    if (value_ != nullptr) value_->release();
    value_ = value;
    unsent_ = value != nullptr;
    changed_.store(config_.on_write, std::memory_order_relaxed);
    expires_ =
        value != nullptr && config_.max_age > Duration::zero() ? value->stamp.committed + config_.max_age : never;
}

void Output::drop_value() noexcept {
    for (const std::size_t chain : config_.chains)
        chains_[chain].lose(&monitor::Chain::dropped, value_->origins[chain]);
}

void Output::settle(Time now, bool sent) noexcept {
    (sent ? counters_.sent : counters_.failed).add();
    if (sent && protection_) {
        protection_->sent();
        next_counter_->store(protection_->counter(), std::memory_order_relaxed);
    }
    if (sent && value_ == nullptr) counters_.substitutes.add();
    if (sent && unsent_) {
        for (const std::size_t chain : config_.chains)
            chains_[chain].arrive(value_->origins[chain], value_->stamp.committed, now);
    }
    if (!sent && unsent_) drop_value();
    if (std::exchange(unsent_, false)) ++settled_;
    gap_ends_ = now + config_.min_gap;
    // A write restarts the period, which then only fills silences. Otherwise the phase is kept.
    if (changed_.exchange(false, std::memory_order_relaxed) && period_due_ != never) period_due_ = now;
    advance_period(now);
}

void Output::advance_period(Time now) noexcept {
    const std::uint64_t passed = advance_releases(period_due_, config_.period, now);
    if (passed > 1 && (value_ != nullptr || config_.substitute)) counters_.missed_periods.add(passed - 1);
}

void Output::stop() noexcept {
    if (!stopped_) take_write();
    stopped_ = true;
    replace(nullptr);
    changed_.store(config_.substitute.has_value(), std::memory_order_relaxed);
    period_due_ = never;
    gap_ends_ = {};
}

std::optional<Frame> Output::last_frame() const noexcept {
    if (calls_users_code() && is_protecting_.load(std::memory_order_relaxed)) return std::nullopt;
    std::optional<Frame> frame = config_.substitute;
    if (frame && protection_) can::protect(*config_.protection, next_counter_->load(std::memory_order_relaxed), *frame);
    return frame;
}

void Output::count_last_frame(bool sent) noexcept {
    (sent ? counters_.sent : counters_.failed).add();
    if (sent) counters_.substitutes.add();
    if (sent && protection_) *next_counter_ = counter_after(*config_.protection, *next_counter_);
}

EXECUTOR_HOT Time Output::send_due() const noexcept {
    return changed_.load(std::memory_order_relaxed) ? gap_ends_ : std::max(period_due_, gap_ends_);
}

bool Output::has_unsent_change() const noexcept {
    return changed_.load(std::memory_order_relaxed) || (config_.on_write && !stopped_ && !writes_.empty());
}

bool Output::balances(std::uint64_t written) const noexcept {
    const std::uint64_t waiting = (writes_.empty() ? 0U : 1U) + (unsent_ ? 1U : 0U);
    return written == settled_ + counters_.superseded.value() + writes_.dropped() + waiting;
}

std::uint64_t Output::superseded() const noexcept {
    return counters_.superseded.value() + (config_.on_write ? writes_.dropped() : 0);
}

}  // namespace executor::can
