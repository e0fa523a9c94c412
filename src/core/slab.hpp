#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "src/core/index_ring.hpp"

namespace executor {

/// A fixed number of values, lent out by index. Rings of those indices make queues that share one exact bound.
/// Threads: any. Only the constructor allocates; the rest is realtime-safe and lock-free.
template <class T>
class Slab {
public:
    explicit Slab(std::size_t capacity) : values_(capacity), free_{capacity} {
        for (std::uint32_t index = 0; index < capacity; ++index) free_.push(index);
    }

    [[nodiscard]] std::optional<std::uint32_t> take() noexcept { return free_.pop(); }
    void give_back(std::uint32_t index) noexcept { free_.push(index); }
    [[nodiscard]] T& operator[](std::uint32_t index) noexcept { return values_[index]; }

    /// How often take() has succeeded.
    [[nodiscard]] std::uint64_t taken() const noexcept { return free_.popped(); }

private:
    std::vector<T> values_;
    IndexRing free_;
};

}  // namespace executor
