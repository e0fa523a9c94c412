#include "gpu/memory/allocator.hpp"

#include <fmt/core.h>

#include <mutex>

namespace executor::gpu {

Result<void*> Allocator::allocate(std::size_t bytes) {
    if (bytes == 0) return Error{"cannot allocate 0 bytes"};
    const std::lock_guard lock{lock_};
    if (!held_.empty()) release_finished();
    const auto block = heap_.allocate(bytes);
    if (!block && !held_.empty()) {
        return Error{fmt::format("{}, while {} freed blocks wait for queued work", block.error().message, held_.size()),
                     "call synchronize() first, or use more memory"};
    }
    EXECUTOR_TRY(block);
    usage_.bytes += block->size;
    ++usage_.blocks;
    return pointer_to(block->address);
}

Result<void> Allocator::free(void* memory) {
    if (memory == nullptr) return {};
    const std::uint64_t address = address_of(memory);
    const std::lock_guard lock{lock_};
    const std::size_t size = heap_.retire(address);
    if (size == 0) return bad_free(address);
    usage_.bytes -= size;
    --usage_.blocks;
    if (const auto fence = progress_.fence()) {
        held_.push_back({address, *fence});
    } else {
        heap_.release(address);
    }
    if (!held_.empty()) release_finished();
    return {};
}

Error Allocator::bad_free(std::uint64_t address) const {
    if (const auto block = heap_.find(address)) {
        return {fmt::format("cannot free {:#x}: it is {} bytes into a block", address, address - block->address),
                "free the pointer that the allocation returned"};
    }
    if (heap_.covers(address)) return {fmt::format("double free of {:#x}", address), "free each block once"};
    return {fmt::format("double or foreign free: {:#x} is no block of this allocator", address),
            "free each block once, where it was allocated"};
}

void Allocator::reclaim() {
    const std::lock_guard lock{lock_};
    if (!held_.empty()) release_finished();
}

void Allocator::release_finished() {
    for (const std::uint64_t horizon = progress_.horizon(); !held_.empty() && held_.front().fence <= horizon;) {
        heap_.release(held_.front().address);
        held_.pop_front();
    }
}

std::optional<std::size_t> Allocator::bytes_from(const void* memory) const {
    const std::uint64_t address = address_of(memory);
    const std::lock_guard lock{lock_};
    if (const auto block = heap_.find(address)) return block->address + block->size - address;
    return heap_.covers(address) ? std::optional<std::size_t>{0} : std::nullopt;
}

Allocator::Usage Allocator::usage() const {
    const std::lock_guard lock{lock_};
    return usage_;
}

}  // namespace executor::gpu
