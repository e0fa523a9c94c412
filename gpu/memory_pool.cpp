#include "gpu/memory_pool.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "src/core/memory.hpp"
#include "src/core/text.hpp"

namespace executor::gpu::detail {

Result<std::uint64_t> MemoryPool::allocate(std::size_t count, std::size_t element_size) {
    if (count > (size_ - used_) / element_size) {
        return Error{fmt::format("the memory pool of {} has {} bytes left, but {} x {} bytes are needed",
                                 format_size(size_), size_ - used_, count, element_size),
                     "raise this GPU's memory_pool"};
    }
    const std::uint64_t address = base_ + used_;
    used_ = std::min(size_, used_ + round_up(count * element_size, alignment));
    return address;
}

}  // namespace executor::gpu::detail
