#include "can/channel/receiver.hpp"

#include <algorithm>

#include "can/codec/frame_rules.hpp"
#include "src/core/hot_path.hpp"

namespace executor::can {

void Receiver::add(const detail::InputConfig& config, ipc::Topic& topic) {
    Input& input = inputs_.emplace_back(config, topic, clock_);
    for (std::size_t i = 0; i < config.messages.size(); ++i) {
        routes_.push_back({arbitration_key(config.messages[i].id, config.messages[i].extended), &input, i});
    }
}

void Receiver::start(Time now) noexcept {
    std::ranges::sort(routes_, {}, &Route::key);
    for (Input& input : inputs_) {
        input.start(now);
        earliest_due_ = std::min(earliest_due_, input.due());
    }
}

EXECUTOR_HOT Time Receiver::step() noexcept {
    const Time now = clock_.now();
    if (next_ < count_) return handle_batch(now);

    if (closed_.load(std::memory_order_relaxed)) {
        bus_.receive(batch_);  // unread frames would keep waking the thread
        busy_.store(false, std::memory_order_release);
        return never;
    }
    // Set before the bus gives its frames up, so that they are never unaccounted for.
    busy_.store(true, std::memory_order_relaxed);
    count_ = bus_.receive(batch_);
    next_ = 0;
    if (count_ > 0) {
        read_ = clock_.now();
        received_.add(count_);
        for (std::size_t i = 0; i < count_ && tap_ != nullptr; ++i) tap_->copy(batch_[i]);
        return handle_batch(now);
    }
    // The bus was empty after `now`, so nothing that came by then is still unread.
    expire(now);
    busy_.store(false, std::memory_order_release);
    return std::min(earliest_due_, bus_.next_arrival());
}

EXECUTOR_HOT Time Receiver::handle_batch(Time now) noexcept {
    while (next_ < count_) {
        if (expire(batch_[next_].time) || route(batch_[next_++])) break;
    }
    return now;
}

EXECUTOR_HOT bool Receiver::route(const Frame& frame) noexcept {
    if (frame.error) error_frames_.add();
    if (frame.error || frame.remote) return false;
    const std::uint32_t key = arbitration_key(frame.id, frame.extended);
    bool committed = false;
    for (auto route = std::ranges::lower_bound(routes_, key, {}, &Route::key);
         route != routes_.end() && route->key == key; ++route) {
        committed = route->input->accept(frame, route->index, read_) || committed;
        earliest_due_ = std::min(earliest_due_, route->input->due());
    }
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
