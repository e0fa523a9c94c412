#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace executor {

/// Carries pointers from one thread to one other. When it is full the producer gets the oldest one back.
/// Only the constructor allocates; the rest is realtime-safe.
template <class T>
class EvictingRing {
public:
    explicit EvictingRing(std::size_t capacity) : cells_(capacity + 1) {}

    /// Returns the pointer that had to go, or null. Threads: producer. Wait-free.
    [[nodiscard]] T* push(T* value) noexcept {
        const std::uint64_t tail = tail_.load(std::memory_order_relaxed);
        std::uint64_t head = head_.load(std::memory_order_acquire);
        // The new one enters the spare cell first, or a preempted producer could leave a ring of one empty.
        cell(tail).store(value, std::memory_order_relaxed);
        tail_.store(tail + 1, std::memory_order_release);
        if (tail - head < capacity()) return nullptr;
        // Losing this exchange means that the consumer has just made room.
        if (!head_.compare_exchange_strong(head, head + 1, std::memory_order_acq_rel)) return nullptr;
        return cell(head).load(std::memory_order_relaxed);
    }

    /// Returns null when empty. Threads: consumer. Lock-free: it goes round again only after an eviction.
    [[nodiscard]] T* pop() noexcept {
        std::uint64_t head = head_.load(std::memory_order_acquire);
        while (head != tail_.load(std::memory_order_acquire)) {
            T* value = cell(head).load(std::memory_order_relaxed);
            if (head_.compare_exchange_strong(head, head + 1, std::memory_order_acq_rel)) return value;
        }
        return nullptr;
    }

    /// May be out of date at once. Threads: any.
    [[nodiscard]] bool empty() const noexcept {
        const std::uint64_t head = head_.load(std::memory_order_acquire);
        return head == tail_.load(std::memory_order_acquire);
    }

    /// The consumer may make room at once. Threads: producer.
    [[nodiscard]] bool full() const noexcept {
        return tail_.load(std::memory_order_relaxed) - head_.load(std::memory_order_acquire) == capacity();
    }

    /// Threads: any.
    void warm_up() const noexcept { __builtin_prefetch(cells_.data()); }

private:
    [[nodiscard]] std::size_t capacity() const noexcept { return cells_.size() - 1; }
    std::atomic<T*>& cell(std::uint64_t position) noexcept { return cells_[position % cells_.size()]; }

    std::vector<std::atomic<T*>> cells_;
    std::atomic<std::uint64_t> head_{0};
    std::atomic<std::uint64_t> tail_{0};
};

}  // namespace executor
