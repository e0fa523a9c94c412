#include "can/channel/output.hpp"

#include <algorithm>

#include "src/core/hot_path.hpp"
#include "src/core/period.hpp"

namespace executor::can {

void Output::start(Time now) noexcept {
    if (config_.period > Duration::zero()) period_due_ = now + config_.offset;
    gap_ends_ = now;
    is_in_mode_ = is_in_mode_ && mutings_.load(std::memory_order_acquire) == 0;
    begin_with_initial(now);
    set_silenced(false, now);
    changed_.store(is_in_mode_ && config_.on_write && (config_.substitute || sends_initial_),
                   std::memory_order_relaxed);
}

void Output::begin_with_initial(Time now) noexcept {
    sends_initial_ = config_.initial != nullptr;
    if (sends_initial_ && config_.max_age > Duration::zero()) expires_ = now + config_.max_age;
}

EXECUTOR_HOT const Frame* Output::poll(Time now) noexcept {
    // A cyclic message passes values over by design, unless one has had its cycle or grown too old.
    if (unsent_ && !config_.on_write && (writes_.empty() ? expires_ <= now : now - period_due_ >= config_.period))
        [[unlikely]] {
        drop_value();
    }
    const bool is_stopped = stopped_.load(std::memory_order_relaxed);
    if (can_rest_ && !is_stopped) follow_mode(now);
    if (!is_stopped && (config_.queue == 0 || !unsent_)) take_write(now);
    const bool is_withheld = is_withheld_.load(std::memory_order_relaxed);
    const bool is_newly_withheld = !std::exchange(was_withheld_, is_withheld) && is_withheld && !is_stopped;
    if (expires_ <= now || is_newly_withheld || (is_withheld && value_ != nullptr)) replace(nullptr);
    if (is_silent()) [[unlikely]] {
        changed_.store(false, std::memory_order_relaxed);
        return nullptr;
    }
    if (send_due() > now) return nullptr;
    if (const Frame* frame = present_frame()) return frame;
    changed_.store(false, std::memory_order_relaxed);
    advance_period(now);
    return nullptr;
}

EXECUTOR_HOT const Frame* Output::present_frame() noexcept {
    if (value_ != nullptr) return protect(reinterpret_cast<const Frame*>(value_->payload)[position_]);
    if (sends_initial_) return protect(*config_.initial);
    return config_.substitute ? protect(*config_.substitute) : nullptr;
}

std::optional<std::uint8_t> Output::take_request() noexcept {
    if (requester_.load(std::memory_order_relaxed) == no_one) return std::nullopt;
    return static_cast<std::uint8_t>(requester_.exchange(no_one, std::memory_order_relaxed));
}

const Frame* Output::answer() noexcept {
    const Frame* frame = is_silent() || stopped_.load(std::memory_order_relaxed) ? nullptr : present_frame();
    if (frame != nullptr) count_protected();
    return frame;
}

EXECUTOR_HOT void Output::count_protected() noexcept {
    if (!protection_) return;
    protection_->sent();
    state_->counter.store(protection_->counter(), std::memory_order_relaxed);
}

bool Output::may_send() const noexcept {
    return mutings_.load(std::memory_order_acquire) == 0 && (modes_ == nullptr || modes_->is_in(config_.modes));
}

void Output::follow_mode(Time now) noexcept {
    const bool is_in_mode = may_send();
    if (is_in_mode == is_in_mode_) return;
    if (unsent_) {
        counters_.out_of_mode.add(1 + frames_behind());
        unsent_ = false;
        ++settled_;
    }
    replace(nullptr);
    changed_.store(false, std::memory_order_relaxed);  // its first frame comes with its period, or with a write
    const bool was_silent = is_silent();
    is_in_mode_ = is_in_mode;
    if (is_in_mode) begin_with_initial(now);
    is_silenced_ = was_silent;
    set_silenced(false, now);
}

/// The periods keep their grid through a silence, and none counts as missed.
void Output::set_silenced(bool is_silenced, Time now) noexcept {
    if (std::exchange(is_silenced_, is_silenced) && period_due_ != never)
        static_cast<void>(advance_releases(period_due_, config_.period, now - Duration{1}));
    state_->is_silent.store(is_silent() ? 1 : 0, std::memory_order_relaxed);
}

EXECUTOR_HOT const Frame* Output::protect(const Frame& frame) noexcept {
    if (!protection_ && !config_.follows_address) return &frame;
    protected_ = frame;
    if (const std::uint32_t id = state_->id.load(std::memory_order_relaxed); id != 0) protected_.id = id;
    is_protecting_.store(true, std::memory_order_relaxed);
    if (protection_) protection_->fill(protected_);
    is_protecting_.store(false, std::memory_order_relaxed);
    return &protected_;
}

EXECUTOR_HOT void Output::take_write(Time now) noexcept {
    ipc::Slot* write = writes_.take();
    if (write == nullptr) return;
    if (can_rest_) follow_mode(now);  // again, since the run that wrote this may have switched it
    if (is_silenced_ != write->stamp.is_silence) [[unlikely]]
        set_silenced(write->stamp.is_silence, now);
    if (write->stamp.valid && is_in_mode_) return replace(write);
    if (write->stamp.valid) counters_.out_of_mode.add(std::max<std::uint64_t>(write->stamp.frames, 1));
    write->release();
    ++settled_;
    // A task's first runs seldom have all their inputs, and that time is what an initial value is for.
    if (!sends_initial_ || expires_ == never) replace(nullptr);
}

EXECUTOR_HOT void Output::replace(ipc::Slot* value) noexcept {
    if (unsent_ && config_.on_write) {
        counters_.superseded.add();
        further_superseded_.add(frames_behind());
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
    position_ = 0;
    sends_initial_ = false;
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
    if (sent) count_protected();
    if (sent && value_ == nullptr && !sends_initial_) counters_.substitutes.add();
    if (frames_behind() > 0) return void(++position_);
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
    if (!stopped_ && can_rest_) follow_mode(gap_ends_);
    // Whatever is still queued is counted.
    for (std::uint32_t i = 0; !stopped_ && i <= config_.queue; ++i) take_write(gap_ends_);
    stopped_ = true;
    replace(nullptr);
    changed_.store(config_.substitute && !is_silent() && !config_.is_long, std::memory_order_relaxed);
    period_due_ = never;
    gap_ends_ = {};
}

std::optional<Frame> Output::last_frame() const noexcept {
    if (calls_users_code() && is_protecting_.load(std::memory_order_relaxed)) return std::nullopt;
    if (state_->is_silent.load(std::memory_order_relaxed) != 0 || config_.is_long) return std::nullopt;
    std::optional<Frame> frame = config_.substitute;
    if (const std::uint32_t id = state_->id.load(std::memory_order_relaxed); frame && id != 0) frame->id = id;
    if (frame && protection_)
        can::protect(*config_.protection, state_->counter.load(std::memory_order_relaxed), *frame);
    return frame;
}

void Output::count_last_frame(bool sent) noexcept {
    (sent ? counters_.sent : counters_.failed).add();
    if (sent) counters_.substitutes.add();
    if (sent && protection_) state_->counter = counter_after(*config_.protection, state_->counter);
}

EXECUTOR_HOT Time Output::send_due() const noexcept {
    return changed_.load(std::memory_order_relaxed) ? gap_ends_ : std::max(period_due_, gap_ends_);
}

bool Output::has_unsent_change() const noexcept {
    return changed_.load(std::memory_order_relaxed) || (config_.on_write && !stopped_ && !writes_.empty());
}

bool Output::balances(std::uint64_t written) const noexcept {
    const std::uint64_t known = settled_ + counters_.superseded.value() + writes_.dropped() + (unsent_ ? 1U : 0U);
    return writes_.empty() ? written == known : written > known && written - known <= std::max(config_.queue, 1U);
}

std::uint64_t Output::superseded() const noexcept {
    return counters_.superseded.value() + further_superseded_.value() +
           (config_.on_write ? writes_.dropped() + writes_.further_frames_dropped() : 0);
}

}  // namespace executor::can
