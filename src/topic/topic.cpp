#include "src/topic/topic.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "src/core/hot_path.hpp"
#include "src/topic/sample_tap.hpp"

namespace executor::ipc {

void Subscription::drop(Slot& slot) noexcept {
    dropped_.add();
    if (slot.stamp.frames > 1) further_frames_.add(slot.stamp.frames - 1U);
    for (const auto& [chain, loss, origin] : passengers_) {
        if (!origin || slot.stamp.valid)
            chain->lose(loss, origin ? slot.origins[*origin] : monitor::Origin{slot.stamp.committed});
    }
    slot.release();
}

Subscription& Topic::subscribe(std::size_t depth, IWaker* waker, bool drops_newest) {
    return subscriptions_.emplace_back(depth, waker, drops_newest);
}

Topic::Topic(const detail::TopicConfig& config, std::size_t chains) : config_{config}, chains_{chains} {
    if (config.on_device) return;
    const std::size_t stride = round_up(config_.size, config_.alignment);
    const std::size_t own = config_.has_own_slots ? config_.slots : 0;
    memory_.emplace(stride * (1 + own));
    reserve_ = std::vector<Slot>(own);
    for (std::size_t i = 0; i < own; ++i) {
        reserve_[i].payload = memory_->data() + stride * (1 + i);
        reserve_[i].origins.resize(chains_);
    }
}

ChunkExchange& Topic::export_through(IWaker& exporter) {
    exchange_.emplace().exporter = &exporter;
    returned_loans_.reserve(detail::loans_ahead);
    return *exchange_;
}

EXECUTOR_HOT Slot& Topic::claim() noexcept {
    if (!returned_loans_.empty()) {
        Slot& slot = *returned_loans_.back();
        returned_loans_.pop_back();
        return slot;
    }
    if (Slot* const loan = exchange_ ? exchange_->loaned.try_pop().value_or(nullptr) : nullptr) return *loan;
    // Only the writer takes a slot that has no reader, and they cannot occupy every slot, so the first pass finds one.
    while (true) {
        for (Slot& slot : reserve_) {
            if (slot.readers.load(std::memory_order_acquire) != 0) continue;
            slot.readers.store(1, std::memory_order_relaxed);
            return slot;
        }
    }
}

EXECUTOR_HOT void Topic::give_back(Slot& slot) noexcept {
    if (!slot.is_loan) return slot.release();
    returned_loans_.push_back(&slot);
}

EXECUTOR_HOT void Topic::commit(Slot& slot, const Stamp& stamp) noexcept {
    written_.add();
    begun_ = never;
    last_arrival_ = stamp.valid ? stamp.last_frame : never;
    slot.stamp = stamp;
    slot.sequence = written_.value();
    if (is_watched_.load(std::memory_order_relaxed)) [[unlikely]]
        feed_watchers(slot);
    slot.readers.store(subscriptions_.size(), std::memory_order_relaxed);
    for (Subscription& subscription : subscriptions_) {
        subscription.offered_.add();
        const bool refuses =
            (subscription.drops_newest_ && subscription.queue_.full()) || (!stamp.valid && subscription.skips_invalid_);
        if (Slot* dropped = refuses ? &slot : subscription.queue_.push(&slot)) subscription.drop(*dropped);
    }
    // There is room: the exporter has no more loans open than this ring holds.
    if (slot.is_loan) static_cast<void>(exchange_->written.try_push(&slot));
    for (Subscription& subscription : subscriptions_) {
        if (subscription.waker_ != nullptr) subscription.waker_->wake();
    }
    if (exchange_) exchange_->exporter->wake();
}

Probe::Reading Probe::reading_of(Time time, const std::byte* payload) const noexcept {
    Reading reading{time, 0, payload != nullptr};
    for (const auto& [count_offset, index] : in_lists) {
        std::uint32_t count = 0;
        if (reading.valid) std::memcpy(&count, payload + count_offset, sizeof count);
        reading.valid = index < count;
    }
    if (reading.valid) std::memcpy(&reading.bits, payload + offset, size);
    return reading;
}

void Topic::copy_to(SampleTap& tap) noexcept {
    tap.next = std::exchange(tap_, &tap);
    is_watched_.store(true, std::memory_order_relaxed);
}

void Topic::feed_watchers(const Slot& slot) noexcept {
    if (tap_ != nullptr) tap_->copy(slot);
    const std::byte* const payload = slot.stamp.valid ? slot.payload : nullptr;
    for (Probe* probe = probes_.load(std::memory_order_acquire); probe != nullptr; probe = probe->next) {
        probe->copy ? probe->copy->write(slot.stamp.committed, payload)
                    : probe->readings.write(probe->reading_of(slot.stamp.committed, payload));
    }
}

EXECUTOR_HOT void Topic::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    for (const Subscription& subscription : subscriptions_) {
        subscription.queue_.warm_up();
        if (subscription.waker_ != nullptr) subscription.waker_->warm_up();
    }
    if (exchange_) {
        exchange_->loaned.warm_up();
        exchange_->written.warm_up();
        if (Slot* const* const next = exchange_->loaned.front()) {
            prefetch_for_write(*next);
            prefetch_for_write((*next)->origins.data());
            prefetch((*next)->payload, std::min(config_.size, 8 * cache_line));
        }
    }
    // A topic whose readers keep up stays in its first two slots.
    for (const Slot& slot : std::span{reserve_}.first(std::min<std::size_t>(reserve_.size(), 2))) {
        prefetch(slot.payload, 2 * cache_line);
        prefetch(slot.origins.data(), cache_line);
    }
}

void Topic::lose(std::uint64_t samples, Time now) noexcept {
    for (Subscription& subscription : subscriptions_) {
        for (const Subscription::Passenger& passenger : subscription.passengers_)
            passenger.chain->lose(passenger.loss, {now}, samples);
    }
}

}  // namespace executor::ipc
