#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <optional>
#include <vector>

#include "src/core/memory.hpp"

namespace executor {

/// Carries values from one thread to one other, oldest first. Either role may move to another thread across a
/// release and acquire. Only the constructor allocates; the rest is realtime-safe, wait-free and O(1).
template <class T>
class SpscRing {
public:
    /// Holds `capacity` values, rounded up to a power of two.
    explicit SpscRing(std::size_t capacity) : values_(std::bit_ceil(capacity)), mask_{values_.size() - 1} {}

    /// Returns false when full. Threads: producer.
    [[nodiscard]] bool try_push(const T& value) noexcept {
        const std::size_t tail = tail_.load(std::memory_order_relaxed);
        if (tail - head_.load(std::memory_order_acquire) > mask_) return false;
        values_[tail & mask_] = value;
        tail_.store(tail + 1, std::memory_order_release);
        return true;
    }

    /// The oldest value, or null. It stays valid until pop(). Threads: consumer.
    [[nodiscard]] const T* front() const noexcept {
        const std::size_t head = head_.load(std::memory_order_relaxed);
        return head == tail_.load(std::memory_order_acquire) ? nullptr : &values_[head & mask_];
    }

    /// Needs a front(). Threads: consumer.
    void pop() noexcept { head_.store(head_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }

    /// Threads: consumer.
    [[nodiscard]] std::optional<T> try_pop() noexcept {
        const T* oldest = front();
        if (oldest == nullptr) return std::nullopt;
        std::optional<T> value{*oldest};
        pop();
        return value;
    }

    /// May be out of date at once. Threads: any.
    [[nodiscard]] std::size_t size() const noexcept {
        const std::size_t head = head_.load(std::memory_order_acquire);
        return tail_.load(std::memory_order_acquire) - head;
    }

    /// Threads: any.
    void warm_up() const noexcept {
        prefetch_for_write(&head_);
        prefetch_for_write(&tail_);
        prefetch_for_write(&values_.front());
        prefetch_for_write(&values_.back());
    }

private:
    std::vector<T> values_;
    std::size_t mask_;
    alignas(cache_line) std::atomic<std::size_t> head_{0};
    alignas(cache_line) std::atomic<std::size_t> tail_{0};
};

}  // namespace executor
