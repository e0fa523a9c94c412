#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include "src/core/memory.hpp"

namespace executor {

/// A bounded queue between any threads, oldest first. No call waits for another thread: a cell that a preempted
/// thread is still using makes the ring look full or empty. Only the constructor allocates; the rest is realtime-safe.
template <class T>
class MpmcRing {
public:
    /// Holds `capacity` values, rounded up to a power of two.
    explicit MpmcRing(std::size_t capacity)
        : cells_(std::bit_ceil(std::max<std::size_t>(capacity, 2))), mask_{cells_.size() - 1} {
        for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i].turn.store(i, std::memory_order_relaxed);
    }

    /// Moves from `value`, unless it returns false for a full ring.
    [[nodiscard]] bool try_push(T& value) noexcept {
        std::size_t position = 0;
        Cell* cell = claim(tail_, 0, position);
        if (cell == nullptr) return false;
        cell->value = std::move(value);
        cell->turn.store(position + 1, std::memory_order_release);
        return true;
    }

    [[nodiscard]] bool try_pop(T& value) noexcept {
        std::size_t position = 0;
        Cell* cell = claim(head_, 1, position);
        if (cell == nullptr) return false;
        value = std::move(cell->value);
        cell->turn.store(position + cells_.size(), std::memory_order_release);
        return true;
    }

    /// Includes pushes that are under way. May be out of date at once.
    [[nodiscard]] std::size_t size() const noexcept {
        const std::size_t head = head_.load(std::memory_order_acquire);
        const std::size_t tail = tail_.load(std::memory_order_acquire);
        return tail > head ? tail - head : 0;
    }

private:
    struct Cell {
        std::atomic<std::size_t> turn{0};  // its position when free, and that plus one when filled
        T value{};
    };

    Cell* claim(std::atomic<std::size_t>& end, std::size_t filled, std::size_t& position) noexcept {
        position = end.load(std::memory_order_relaxed);
        while (true) {
            Cell& cell = cells_[position & mask_];
            const auto lead =
                static_cast<std::ptrdiff_t>(cell.turn.load(std::memory_order_acquire) - position - filled);
            if (lead < 0) return nullptr;
            if (lead > 0) {
                position = end.load(std::memory_order_relaxed);
            } else if (end.compare_exchange_weak(position, position + 1, std::memory_order_relaxed)) {
                return &cell;
            }
        }
    }

    std::vector<Cell> cells_;
    std::size_t mask_;
    alignas(cache_line) std::atomic<std::size_t> head_{0};
    alignas(cache_line) std::atomic<std::size_t> tail_{0};
};

}  // namespace executor
