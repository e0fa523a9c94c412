#pragma once

#include <cstddef>
#include <cstdint>

#include "src/core/result.hpp"

namespace executor::gpu::detail {

/// Hands out device memory that was taken whole at the start. Threads: one at a time. Realtime: unsafe.
class MemoryPool {
public:
    static constexpr std::size_t alignment = 256;

    MemoryPool(std::uint64_t base, std::size_t size) noexcept : base_{base}, size_{size} {}

    /// Returns the device address of `count` elements.
    [[nodiscard]] Result<std::uint64_t> allocate(std::size_t count, std::size_t element_size = 1);

    [[nodiscard]] std::size_t used() const noexcept { return used_; }

private:
    std::uint64_t base_;
    std::size_t size_;
    std::size_t used_ = 0;
};

}  // namespace executor::gpu::detail
