#include "can/channel/route.hpp"

#include <algorithm>

namespace executor::can {

void Route::offer(const Frame& frame) noexcept {
    if (std::ranges::none_of(config_.ids, [&](const detail::MessageId& id) { return id.matches(frame); })) return;
    if (modes_ != nullptr && !modes_->is_in(config_.modes)) return;
    counters_.matched.add();
    if (frame.time + (config_.burst - 1) * config_.min_gap < paid_until_) return counters_.limited.add();

    Frame forwarded = frame;
    forwarded.error_state = false;  // it is about the sender, which is now this node
    if (config_.new_id) {
        forwarded.id = config_.new_id->id + (frame.id - config_.ids[0].id);
        forwarded.extended = config_.new_id->extended;
    }
    if (frames_.size() >= config_.queue || !frames_.try_push(forwarded)) return counters_.overflows.add();
    paid_until_ = std::max(paid_until_, frame.time) + config_.min_gap;
    sender_->wake();
}

const Frame* Route::poll(Time now) noexcept {
    for (const Frame* frame = frames_.front(); frame != nullptr; frame = frames_.front()) {
        if (now - frame->time <= config_.max_age) return frame;
        counters_.expired.add();
        frames_.pop();
    }
    return nullptr;
}

void Route::settle(Time now, bool sent) noexcept {
    (sent ? counters_.forwarded : counters_.failed).add();
    if (sent) counters_.latency.record(now - frames_.front()->time);
    settled_at_.store(now, std::memory_order_relaxed);
    frames_.pop();
}

}  // namespace executor::can
