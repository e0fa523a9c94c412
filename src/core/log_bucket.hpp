#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace executor {

/// The bucket of `value`, with 2^step_bits buckets to each power of two. Threads: any. Realtime: safe.
[[nodiscard]] constexpr std::size_t log_bucket(std::uint64_t value, unsigned step_bits) noexcept {
    const unsigned shift = std::max(static_cast<unsigned>(std::bit_width(value)), step_bits + 1) - (step_bits + 1);
    return (std::size_t{shift} << step_bits) + (value >> shift);
}

}  // namespace executor
