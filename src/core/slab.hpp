#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "src/core/index_ring.hpp"

namespace executor {

/// A fixed number of values, lent out by index. Rings of those indices make queues that share one exact bound.
/// Threads: any. Only the constructor allocates; the rest is realtime-safe and lock-free.
template <class T>
class Slab {
public:
    /// Threads that give back to different shelves do not slow each other.
    explicit Slab(std::size_t capacity, std::size_t shelves = 1) : values_(capacity) {
        while (shelves_.size() < shelves) shelves_.emplace_back(capacity);
        for (std::uint32_t index = 0; index < capacity; ++index) shelves_[0].push(index);
    }

    /// Nothing only if every value was lent out at some moment of the call.
    [[nodiscard]] std::optional<std::uint32_t> take() noexcept {
        const std::size_t last = last_shelf_.load(std::memory_order_relaxed);
        if (const auto index = take_from(last)) return index;
        // If no one else took a value meanwhile, none can have moved to a shelf that the search had passed.
        for (std::uint64_t before = taken(), after = 0;; before = after) {
            for (std::size_t step = 1; step <= shelves_.size(); ++step) {
                const std::size_t shelf = (last + step) % shelves_.size();
                if (const auto index = take_from(shelf)) {
                    last_shelf_.store(shelf, std::memory_order_relaxed);
                    return index;
                }
            }
            if (after = taken(); after == before) return std::nullopt;
        }
    }

    void give_back(std::uint32_t index, std::size_t shelf = 0) noexcept {
        shelves_[shelf % shelves_.size()].push(index);
    }
    [[nodiscard]] T& operator[](std::uint32_t index) noexcept { return values_[index]; }

    /// How often take() has succeeded.
    [[nodiscard]] std::uint64_t taken() const noexcept {
        std::uint64_t total = 0;
        for (const IndexRing& shelf : shelves_) total += shelf.popped();
        return total;
    }

private:
    std::optional<std::uint32_t> take_from(std::size_t shelf) noexcept {
        // A value is still with the core that gave it back.
        if (const auto soon = shelves_[shelf].peek(3)) prefetch_for_write(&values_[*soon]);
        return shelves_[shelf].pop();
    }

    std::vector<T> values_;
    std::deque<IndexRing> shelves_;
    alignas(cache_line) std::atomic<std::size_t> last_shelf_{0};
};

}  // namespace executor
