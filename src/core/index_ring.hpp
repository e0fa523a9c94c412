#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "src/core/memory.hpp"

namespace executor {

/// A queue of indices between any threads, oldest first. An index enters and leaves in one atomic step, so a preempted
/// thread hides nothing from the others. Every operation is sequentially consistent, which the sleep protocols on top
/// rely on. Only the constructor allocates; the rest is realtime-safe and lock-free.
class IndexRing {
public:
    explicit IndexRing(std::size_t capacity)
        : cells_(std::bit_ceil(std::max<std::size_t>(capacity, 2))),
          lap_shift_{static_cast<unsigned>(std::countr_zero(cells_.size()))},
          head_{cells_.size()},
          tail_{cells_.size()} {}

    /// The ring must have room, as it has if there are no more indices than its capacity.
    void push(std::uint32_t index) noexcept {
        prefetch_for_write(&tail_);
        for (bool placed = false; !placed;) {
            std::uint64_t tail = tail_.load();
            std::atomic<std::uint64_t>& cell = cells_[tail & (cells_.size() - 1)];
            prefetch_for_write(&cell);  // or the line would come twice: for the load, and for the exchange
            std::uint64_t content = cell.load();
            const std::uint32_t age = age_of(content, tail);
            placed = age == 1 && cell.compare_exchange_strong(content, (tail >> lap_shift_) << 32U | index);
            // Anyone may move the tail past a filled cell.
            if (placed || age == 0) tail_.compare_exchange_strong(tail, tail + 1);
        }
    }

    /// Takes the oldest index if `wanted` holds for it. `wanted` may also be shown an index that has just left.
    template <class Predicate>
    [[nodiscard]] std::optional<std::uint32_t> pop_if(const Predicate& wanted) noexcept {
        while (true) {
            std::uint64_t head = head_.load();
            const std::uint64_t content = cells_[head & (cells_.size() - 1)].load();
            const auto index = static_cast<std::uint32_t>(content);
            const std::uint32_t age = age_of(content, head);
            if (age == 1 || (age == 0 && !wanted(index))) return std::nullopt;
            if (age == 0 && head_.compare_exchange_strong(head, head + 1)) return index;
        }
    }

    [[nodiscard]] std::optional<std::uint32_t> pop() noexcept {
        return pop_if([](std::uint32_t) { return true; });
    }

    /// The index that this many others are ahead of. It may leave at once.
    [[nodiscard]] std::optional<std::uint32_t> peek(std::size_t ahead) const noexcept {
        const std::uint64_t position = head_.load(std::memory_order_relaxed) + ahead;
        const std::uint64_t content = cells_[position & (cells_.size() - 1)].load(std::memory_order_relaxed);
        return age_of(content, position) == 0 ? std::optional{static_cast<std::uint32_t>(content)} : std::nullopt;
    }

    /// True only if the ring was empty at some moment of the call.
    [[nodiscard]] bool empty() const noexcept {
        const std::uint64_t head = head_.load();
        return age_of(cells_[head & (cells_.size() - 1)].load(), head) == 1;
    }

    /// May lack a push that is under way.
    [[nodiscard]] std::size_t size() const noexcept {
        const std::uint64_t head = head_.load();
        return std::max(tail_.load(), head) - head;
    }

    [[nodiscard]] std::uint64_t popped() const noexcept { return head_.load() - cells_.size(); }

private:
    /// How many laps before `position` the cell was filled. Anything but 0 or 1 means that the position is stale.
    [[nodiscard]] std::uint32_t age_of(std::uint64_t content, std::uint64_t position) const noexcept {
        return static_cast<std::uint32_t>((position >> lap_shift_) - (content >> 32U));
    }

    std::vector<std::atomic<std::uint64_t>> cells_;  // the lap above the index
    unsigned lap_shift_;
    // Two lines apart, since a core fetches them in pairs.
    alignas(2 * cache_line) std::atomic<std::uint64_t> head_;
    alignas(2 * cache_line) std::atomic<std::uint64_t> tail_;
};

}  // namespace executor
