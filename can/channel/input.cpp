#include "can/channel/input.hpp"

#include <algorithm>
#include <utility>

#include "src/core/hot_path.hpp"

namespace executor::can {
namespace {

/// The first instant at which `limit` is exceeded: a frame that comes exactly on time still counts.
Time just_after(Time start, Duration limit) noexcept {
    return limit == Duration::zero() ? never : start + limit + Duration{1};
}

}  // namespace

EXECUTOR_HOT bool Guard::admits(const Frame& frame) noexcept {
    const Verdict verdict = checker.check(frame);
    if (verdict.kind == Verdict::Kind::lost) lost.add(verdict.lost);
    if (verdict.kind == Verdict::Kind::repeated) repeated.add();
    if (verdict.kind == Verdict::Kind::late) late.add();
    if (verdict.kind == Verdict::Kind::corrupt) corrupt.add();
    return verdict.usable();
}

void Input::start(Time now) noexcept {
    if (is_watched_ && config_.timeout > Duration::zero())
        timeout_due_ = just_after(now, std::max(config_.timeout, grace));
}

void Input::enter_mode(unsigned mode, Time now) noexcept {
    const bool is_watched = executor::detail::has_mode(config_.timeout_modes, mode);
    if (std::exchange(is_watched_, is_watched) == is_watched) return;
    timeout_due_ = is_watched ? just_after(now, config_.timeout) : never;
    complete_at_timeout_.store(no_timeout, std::memory_order_relaxed);
}

bool Input::wants(const Frame& frame) const noexcept {
    const auto destination = static_cast<std::uint8_t>(frame.id >> 8U);
    return !is_muted_.load(std::memory_order_relaxed) &&
           (!config_.destination || destination == 0xFF || destination == destination_.load(std::memory_order_relaxed));
}

EXECUTOR_HOT bool Input::accept(const Frame& frame, std::size_t index, Time read) noexcept {
    if (is_selective_ && !wants(frame)) [[unlikely]] {
        counters_.ignored.add();
        return false;
    }
    ++frames_;
    if (frame.length < config_.length) {
        counters_.too_short.add();
        return false;
    }
    if (!config_.protections.empty() && !guards_[index].admits(frame)) return false;
    if (!config_.pages.empty()) {
        const auto page = std::ranges::find(config_.pages, detail::read_raw(frame.data.data(), config_.multiplexor));
        if (page == config_.pages.end()) {
            --frames_;  // it is none of this scan's
            return false;
        }
        index = index * config_.pages.size() + static_cast<std::size_t>(page - config_.pages.begin());
    }
    if (config_.padding == nullptr) [[likely]]
        return take(frame, config_.is_raw ? 0 : index, read);
    Frame padded = frame;
    std::ranges::copy(std::span{config_.padding->data}.subspan(frame.length), padded.data.begin() + frame.length);
    return take(padded, index, read);
}

void Input::switch_mode(const Frame& frame, Time now) noexcept {
    const Modes::State state = modes_->state();
    for (const detail::SwitchConfig& rule : config_.switches) {
        if (executor::detail::has_mode(rule.from, state.mode) &&
            detail::read_raw(frame.data.data(), rule.signal) == rule.raw)
            return modes_->request(rule.to, state, now);
    }
}

EXECUTOR_HOT bool Input::take(const Frame& frame, std::size_t index, Time read) noexcept {
    std::optional<std::uint64_t> counter;
    if (config_.counter) counter = detail::read_raw(frame.data.data(), *config_.counter);
    if (!copies_.empty() && replaces_page(frame, index)) [[unlikely]]
        return false;
    const bool same_scan = scan_ != nullptr && (counter ? counter == counter_ : !present_[index]);
    if (same_scan ? present_[index] : counter && counter == ended_counter_) {
        counters_.repeated.add();
        return false;
    }
    bool committed = false;
    if (!same_scan) {
        committed = scan_ != nullptr && abandon_scan();
        begin_scan(frame.time, counter);
    }
    config_.decode(frame, scan_->payload, index);
    present_[index] = true;
    last_frame_ = frame.time;
    if (--missing_ > 0) return committed;

    std::ranges::fill(scan_->origins, monitor::Origin{last_frame_});
    end_scan();
    counters_.complete.add();
    if (is_watched_) timeout_due_ = just_after(last_frame_, config_.timeout);
    // First, so that the sample finds the new mode's tasks.
    if (!config_.switches.empty()) switch_mode(frame, read);
    topic_.commit({.first_frame = first_frame_, .last_frame = last_frame_, .committed = read, .valid = true});
    return true;
}

/// Returns whether the frame is dealt with. Senders with clocks of their own are seldom on the same page, so one may
/// come round before another is through. One that comes round with a page missing starts its own pages again.
bool Input::replaces_page(const Frame& frame, std::size_t index) noexcept {
    if (scan_ == nullptr || !present_[index]) return false;
    const std::size_t pages = config_.pages.size();
    const auto first = present_.begin() + static_cast<std::ptrdiff_t>(index / pages * pages);
    const auto end = first + static_cast<std::ptrdiff_t>(pages);
    const auto present = static_cast<std::size_t>(std::count(first, end, true));
    const std::size_t outdated = present == pages ? 1 : present;
    std::size_t& copies = copies_[index / pages];
    if (copies + outdated > pages) return false;
    copies += outdated;
    counters_.repeated.add(outdated);
    if (present == pages) {
        config_.decode(frame, scan_->payload, index);
    } else {
        std::fill(first, end, false);
        missing_ += present;
    }
    return present == pages;
}

void Input::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    prefetch(config_.protections.data(), config_.protections.size_bytes());
    for (const Guard& guard : guards_) prefetch(&guard, sizeof guard);
    if (scan_ != nullptr) prefetch(scan_->payload, std::min<std::size_t>(topic_.config().size, 32 * cache_line));
}

bool Input::expire(Time time) noexcept {
    const bool abandoned = scan_due_ <= time && abandon_scan();
    if (timeout_due_ > time) return abandoned;
    counters_.timeouts.add();
    complete_at_timeout_.store(counters_.complete.value(), std::memory_order_relaxed);
    const Time silent_since = std::exchange(timeout_due_, never);
    if (scan_ == nullptr) {
        commit_invalid(silent_since, silent_since);
    } else if (config_.drop_incomplete) {
        // The topic has one draft, which the invalid sample needs.
        abandon_scan();
        commit_invalid(silent_since, silent_since);
    } else {
        abandon_scan();
    }
    return true;
}

void Input::begin_scan(Time first_frame, std::optional<std::uint64_t> counter) noexcept {
    scan_ = &topic_.draft();
    topic_.begin(first_frame);
    std::fill(present_.begin(), present_.end(), false);
    std::ranges::fill(copies_, 0);
    missing_ = present_.size();
    counter_ = counter;
    first_frame_ = first_frame;
    scan_due_ = just_after(first_frame, config_.within);
}

EXECUTOR_HOT void Input::end_scan() noexcept {
    scan_ = nullptr;
    scan_due_ = never;
    ended_counter_ = counter_;
}

bool Input::balances() const noexcept {
    std::uint64_t counted = counters_.too_short.value() + counters_.repeated.value() + frames_abandoned_;
    for (const Guard& guard : guards_) counted += guard.repeated.value() + guard.late.value() + guard.corrupt.value();
    const std::uint64_t waiting = scan_ != nullptr ? present_.size() - missing_ : 0;
    return frames_ == counters_.complete.value() * present_.size() + waiting + counted;
}

bool Input::abandon_scan() noexcept {
    frames_abandoned_ += present_.size() - missing_;
    end_scan();
    counters_.incomplete.add();
    if (!config_.drop_incomplete) commit_invalid(first_frame_, last_frame_);
    return !config_.drop_incomplete;
}

void Input::commit_invalid(Time first_frame, Time last_frame) noexcept {
    std::ranges::fill(topic_.draft().origins, monitor::Origin{});
    topic_.commit({.first_frame = first_frame, .last_frame = last_frame, .committed = clock_.now(), .valid = false});
}

}  // namespace executor::can
