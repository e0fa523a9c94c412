#include "gpu/memory/allocator.hpp"

#include <fmt/core.h>

#include <mutex>

namespace executor::gpu {

[[gnu::hot]] Result<void*> Allocator::allocate(std::size_t bytes) {
    const std::lock_guard lock{lock_};
    if (!latest_.parked || latest_.requested != bytes) return allocate_from_heap(bytes);
    latest_.parked = false;
    return hand_out(latest_.block);
}

[[gnu::hot]] Result<void> Allocator::free(void* memory) {
    if (memory == nullptr) return {};
    const std::lock_guard lock{lock_};
    if (address_of(memory) != latest_.block.address || latest_.parked || progress_.fence()) {
        return free_to_heap(address_of(memory));
    }
    latest_.parked = true;
    take_back(latest_.block.size);
    return {};
}

void* Allocator::hand_out(const IHeap::Block& block) noexcept {
    usage_.bytes += block.size;
    ++usage_.blocks;
    return pointer_to(block.address);
}

void Allocator::take_back(std::size_t size) noexcept {
    usage_.bytes -= size;
    --usage_.blocks;
}

void Allocator::release_parked() {
    if (!latest_.parked) return;
    static_cast<void>(heap_.retire(latest_.block.address));
    heap_.release(latest_.block.address);
    latest_ = {};
}

Result<void*> Allocator::allocate_from_heap(std::size_t bytes) {
    if (bytes == 0) return Error{"cannot allocate 0 bytes"};
    release_parked();
    if (!held_.empty()) release_finished();
    const auto block = heap_.allocate(bytes);
    if (!block && !held_.empty()) {
        return Error{fmt::format("{}, while {} freed blocks wait for queued work", block.error().message, held_.size()),
                     "call synchronize() first, or use more memory"};
    }
    EXECUTOR_TRY(block);
    if (heap_.is_pool()) latest_ = {*block, bytes};
    return hand_out(*block);
}

Result<void> Allocator::free_to_heap(std::uint64_t address) {
    release_parked();
    if (address == latest_.block.address) latest_ = {};
    const std::size_t size = heap_.retire(address);
    if (size == 0) return bad_free(address);
    take_back(size);
    if (const auto fence = progress_.fence()) {
        held_.push_back({address, size, *fence});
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

std::optional<std::size_t> Allocator::bytes_from(const void* memory, bool held_blocks_count) const {
    const std::uint64_t address = address_of(memory);
    const std::lock_guard lock{lock_};
    if (latest_.parked && address - latest_.block.address < latest_.block.size) return 0U;
    if (const auto block = heap_.find(address)) return block->address + block->size - address;
    for (const Held& held : held_) {
        if (held_blocks_count && address - held.address < held.size) return held.address + held.size - address;
    }
    return heap_.covers(address) ? std::optional<std::size_t>{0} : std::nullopt;
}

Allocator::Usage Allocator::usage() const {
    const std::lock_guard lock{lock_};
    return usage_;
}

}  // namespace executor::gpu
