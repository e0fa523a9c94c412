#include "can/channel/receiver.hpp"

#include <algorithm>
#include <bit>

#include "can/codec/frame_rules.hpp"
#include "src/core/hot_path.hpp"
#include "src/rt/loop.hpp"

namespace executor::can {

void Receiver::add(const detail::InputConfig& config, ipc::Topic& topic) {
    Input& input = inputs_.emplace_back(config, topic, clock_);
    for (std::size_t i = 0; i < config.messages.size(); ++i) {
        const detail::MessageId& id = config.messages[i];
        (id.mask == max_extended_id ? exact_ : masked_).push_back({arbitration_key(id.id, id.extended), id, &input, i});
    }
}

void Receiver::follow(Modes& modes) noexcept {
    modes_ = &modes;
    for (Input& input : inputs_) input.follow(modes);
}

void Receiver::enter_mode(Time now) noexcept {
    const unsigned mode = modes_->state().mode;
    if (std::exchange(mode_, mode) == mode) return;
    for (Input& input : inputs_) {
        input.enter_mode(mode, now);
        earliest_due_ = std::min(earliest_due_, input.due());
    }
}

void Receiver::start(Time now) noexcept {
    std::ranges::sort(exact_, {}, &Listener::key);
    std::ranges::sort(masked_, {}, [](const Listener& listener) { return -std::popcount(listener.id.mask); });
    for (Input& input : inputs_) {
        input.start(now);
        earliest_due_ = std::min(earliest_due_, input.due());
    }
}

EXECUTOR_HOT Time Receiver::step() noexcept {
    const Time now = clock_.now();
    if (modes_ != nullptr) enter_mode(now);
    if (next_ < count_) return handle_batch(now);

    if (closed_.load(std::memory_order_relaxed)) {
        bus_.receive(batch_);  // unread frames would keep waking the thread
        busy_.store(false, std::memory_order_release);
        return never;
    }
    if (const Time rest_until = flood_guard_.rest_until(now); now < rest_until) {
        rt::ignore_descriptor_once();
        return rest_until;
    }
    if (health_.check(now)) return now;
    // Set before the bus gives its frames up, so that they are never unaccounted for.
    busy_.store(true, std::memory_order_relaxed);
    count_ = bus_.receive(batch_);
    next_ = 0;
    flood_guard_.note_read(count_ > 0);
    if (count_ > 0) {
        read_ = clock_.now();
        received_.add(count_);
        for (const Frame& frame : std::span{batch_}.first(count_)) {
            wire_.add(frame);
            if (tap_ != nullptr) tap_->copy(frame);
        }
        return handle_batch(now);
    }
    // The bus was empty after `now`, so nothing that came by then is still unread.
    expire(now);
    health_.check(now);
    busy_.store(false, std::memory_order_release);
    return std::min({earliest_due_, health_.due(), bus_.next_arrival()});
}

void Receiver::warm_up() const noexcept {
    constexpr std::size_t most = 64;  // of a large bus, too little would stay in the cache
    if (exact_.size() > most) return;
    prefetch(this, sizeof *this);
    prefetch(exact_.data(), exact_.size() * sizeof(Listener));
    for (const Input& input : inputs_) input.warm_up();
}

EXECUTOR_HOT Time Receiver::handle_batch(Time now) noexcept {
    while (next_ < count_) {
        if (expire(batch_[next_].time) || dispatch(batch_[next_++], now)) break;
    }
    return now;
}

EXECUTOR_HOT bool Receiver::dispatch(const Frame& frame, Time now) noexcept {
    if (frame.error) return health_.take_error_frame(frame, now);
    for (Route* route : routes_) route->offer(frame);
    return !frame.remote && deliver_to_all(frame, read_);
}

bool Receiver::take_joined(const Frame& message) noexcept {
    return !closed_.load(std::memory_order_relaxed) && deliver_to_all(message, clock_.now());
}

EXECUTOR_HOT bool Receiver::deliver_to_all(const Frame& frame, Time read) noexcept {
    const auto exact = std::ranges::equal_range(exact_, arbitration_key(frame.id, frame.extended), {}, &Listener::key);
    bool committed = false;
    for (const Listener& listener : exact) committed = deliver(listener, frame, read) || committed;
    if (!exact.empty()) return committed;
    // A J1939 message that names the frame's source comes before one that is for any.
    const detail::MessageId* narrowest = nullptr;
    for (const Listener& listener : masked_) {
        if (!listener.id.matches(frame) || (narrowest != nullptr && listener.id.mask != narrowest->mask)) continue;
        narrowest = &listener.id;
        committed = deliver(listener, frame, read) || committed;
    }
    return committed;
}

EXECUTOR_HOT bool Receiver::deliver(const Listener& listener, const Frame& frame, Time read) noexcept {
    const bool committed = listener.input->accept(frame, listener.index, read);
    earliest_due_ = std::min(earliest_due_, listener.input->due());
    return committed;
}

EXECUTOR_HOT bool Receiver::expire(Time time) noexcept {
    if (time < earliest_due_) return false;
    bool committed = false;
    earliest_due_ = never;
    for (Input& input : inputs_) {
        committed = input.expire(time) || committed;
        earliest_due_ = std::min(earliest_due_, input.due());
    }
    return committed;
}

}  // namespace executor::can
