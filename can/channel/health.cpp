#include "can/channel/health.hpp"

#include <linux/can/error.h>

#include <algorithm>
#include <array>
#include <utility>

namespace executor::can {
namespace {

BusState state_in(std::uint8_t report, BusState otherwise) noexcept {
    if ((report & (CAN_ERR_CRTL_RX_PASSIVE | CAN_ERR_CRTL_TX_PASSIVE)) != 0) return BusState::passive;
    if ((report & (CAN_ERR_CRTL_RX_WARNING | CAN_ERR_CRTL_TX_WARNING)) != 0) return BusState::warning;
    return (report & CAN_ERR_CRTL_ACTIVE) != 0 ? BusState::active : otherwise;
}

}  // namespace

bool Health::take_error_frame(const Frame& frame, Time now) noexcept {
    counters_.error_frames.add();
    if ((frame.id & CAN_ERR_CRTL) != 0) {
        if ((frame.data[1] & CAN_ERR_CRTL_RX_OVERFLOW) != 0) counters_.overruns.add();
        if ((frame.data[1] & ~(CAN_ERR_CRTL_RX_OVERFLOW | CAN_ERR_CRTL_TX_OVERFLOW)) != 0 && status_.on_bus()) {
            status_ = {state_in(frame.data[1], status_.state), frame.data[6], frame.data[7]};
        }
    }
    if ((frame.id & CAN_ERR_BUSOFF) != 0 && status_.on_bus()) go_off(now);
    if ((frame.id & CAN_ERR_RESTARTED) != 0 && status_.state == BusState::off) come_back(now);
    return publish(now);
}

bool Health::follow_link(Time now) noexcept {
    const BusState before = status_.state;
    const bool is_first = due_ == Time{};
    if (is_first) due_ = never;
    if (before == BusState::off && now >= due_) {
        bus_.restart();
        asked_ = true;
        back_off(now);
    }
    link_ = bus_.link();
    if (link_ == Link::down || link_ == Link::unplugged) {
        if (before <= BusState::off) counters_.link_losses.add();
        status_ = {link_ == Link::down ? BusState::down : BusState::unplugged};
        due_ = never;
    } else if (link_ == Link::no_carrier) {
        if (before != BusState::off) go_off(now);
    } else if (before > BusState::off || (before == BusState::off && asked_)) {
        come_back(now);
    }
    return (is_first || status_.state != before) && publish(now);
}

void Health::go_off(Time now) noexcept {
    counters_.bus_offs.add();
    status_.state = BusState::off;
    asked_ = false;
    if (now - back_since_ > restart_.at_most) pause_ = {};
    back_off(now);
}

void Health::come_back(Time now) noexcept {
    // The pause for another attempt was not needed.
    if (std::exchange(asked_, false)) pause_ = last_pause_;
    status_ = {};
    back_since_ = now;
    due_ = never;
}

/// A node that keeps failing must not keep disturbing the others.
void Health::back_off(Time now) noexcept {
    last_pause_ = pause_;
    pause_ = std::clamp(2 * pause_, restart_.after, restart_.at_most);
    due_ = now + pause_;
}

bool Health::publish(Time now) noexcept {
    state_.store(status_.state, std::memory_order_relaxed);
    if (topic_ == nullptr) return false;
    status_.error_frames = counters_.error_frames.value();
    ipc::Slot& slot = topic_->draft();
    new (slot.payload) BusStatus{status_};
    std::ranges::fill(slot.origins, monitor::Origin{now});
    topic_->commit({.first_frame = now, .last_frame = now, .committed = now, .valid = true});
    return true;
}

std::string_view name_of(BusState state) noexcept {
    constexpr std::array names{"active", "warning", "passive", "off", "down", "unplugged"};
    return names[static_cast<std::size_t>(state)];
}

}  // namespace executor::can
