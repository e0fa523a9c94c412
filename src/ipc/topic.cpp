#include "src/ipc/topic.hpp"

#include <algorithm>
#include <utility>

#include "src/core/hot_path.hpp"

namespace executor::ipc {

Subscription& Topic::subscribe(std::size_t depth, IWaker* waker) {
    slots_ += detail::slots_for_reader(depth);
    return subscriptions_.emplace_back(depth, waker);
}

void Topic::allocate() {
    const std::size_t stride = round_up(config_.size, config_.alignment);
    memory_.emplace(stride * (1 + slots_));
    reserve_ = std::vector<Slot>(slots_);
    for (std::size_t i = 0; i < slots_; ++i) {
        reserve_[i].payload = memory_->data() + stride * (1 + i);
        reserve_[i].origins.resize(chains_);
    }
}

ChunkExchange& Topic::export_through(IWaker& exporter) {
    exchange_.emplace().exporter = &exporter;
    returned_chunks_.reserve(detail::loans_ahead);
    return *exchange_;
}

EXECUTOR_HOT Slot& Topic::draft() noexcept {
    if (chunk_ == nullptr && !returned_chunks_.empty()) {
        chunk_ = returned_chunks_.back();
        returned_chunks_.pop_back();
    }
    if (exchange_ && chunk_ == nullptr) chunk_ = exchange_->loaned.try_pop().value_or(nullptr);
    draft_ = chunk_;
    // Only the writer adds readers, and they cannot occupy every slot, so the first pass finds one.
    while (draft_ == nullptr) {
        const auto free = std::ranges::find_if(
            reserve_, [](Slot& slot) { return slot.readers.load(std::memory_order_acquire) == 0; });
        if (free != reserve_.end()) draft_ = &*free;
    }
    return *draft_;
}

Slot& Topic::set_draft_aside() noexcept {
    if (draft_ == chunk_) {
        chunk_ = nullptr;
    } else {
        draft_->share();
    }
    return *draft_;
}

void Topic::take_back(Slot& slot) noexcept {
    // Only a slot of the reserve was given a reader.
    if (slot.readers.load(std::memory_order_relaxed) > 0) return slot.release();
    returned_chunks_.push_back(&slot);
}

EXECUTOR_HOT void Topic::commit(const Stamp& stamp) noexcept {
    Slot& slot = *draft_;
    written_.add();
    slot.stamp = stamp;
    slot.sequence = written_.value();
    slot.readers.store(subscriptions_.size(), std::memory_order_relaxed);
    for (Subscription& subscription : subscriptions_) {
        subscription.offered_.add();
        if (Slot* evicted = subscription.queue_.push(&slot)) {
            subscription.dropped_.add();
            evicted->release();
        }
    }
    // There is room: the exporter has no more loans open than this ring holds.
    if (&slot == chunk_) static_cast<void>(exchange_->written.try_push(std::exchange(chunk_, nullptr)));
    for (Subscription& subscription : subscriptions_) {
        if (subscription.waker_ != nullptr) subscription.waker_->wake();
    }
    if (exchange_) exchange_->exporter->wake();
}

EXECUTOR_HOT void Topic::warm_up() const noexcept {
    prefetch(this, sizeof *this);
    for (const Subscription& subscription : subscriptions_) {
        subscription.queue_.warm_up();
        if (subscription.waker_ != nullptr) subscription.waker_->warm_up();
    }
    // A topic whose readers keep up stays in its first two slots.
    for (const Slot& slot : std::span{reserve_}.first(2)) {
        prefetch(slot.payload, 2 * cache_line);
        prefetch(slot.origins.data(), cache_line);
    }
}

}  // namespace executor::ipc
