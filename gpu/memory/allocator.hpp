#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "gpu/memory/heap.hpp"
#include "src/core/spin_lock.hpp"

namespace executor::gpu {

/// How far an executor's jobs have come. They are numbered as they are submitted. Threads: any.
class IProgress {
public:
    virtual ~IProgress() = default;
    /// The number of the next job, or nothing if all so far have finished.
    [[nodiscard]] virtual std::optional<std::uint64_t> fence() const noexcept = 0;
    /// Every job below this number has finished.
    [[nodiscard]] virtual std::uint64_t horizon() const = 0;
};

/// Shares a heap among threads, and holds a freed block back until the jobs before the free have finished.
/// Threads: any. Realtime: unsafe.
class Allocator {
public:
    struct Usage {
        std::size_t bytes = 0;
        std::size_t blocks = 0;
    };

    Allocator(IHeap& heap, const IProgress& progress) noexcept : heap_{heap}, progress_{progress} {}

    [[nodiscard]] Result<void*> allocate(std::size_t bytes);
    Result<void> free(void* memory);
    /// Releases the blocks that need no longer be held back.
    void reclaim();

    /// The bytes from `memory` to the end of its block: 0 if that was freed, and nothing if it is not from here.
    [[nodiscard]] std::optional<std::size_t> bytes_from(const void* memory, bool held_blocks_count = false) const;
    /// Of the blocks in use.
    [[nodiscard]] Usage usage() const;

private:
    struct Held {
        std::uint64_t address;
        std::size_t size;
        std::uint64_t fence;
    };

    /// A cycle tends to take and free the same block each time, with cold caches. So a pool's latest block is only
    /// parked when it is freed, and goes back to the pool as soon as anything else is asked for.
    struct Latest {
        IHeap::Block block{};
        std::size_t requested = 0;
        bool parked = false;
    };

    Result<void*> allocate_from_heap(std::size_t bytes);
    Result<void> free_to_heap(std::uint64_t address);
    void* hand_out(const IHeap::Block& block) noexcept;
    void take_back(std::size_t size) noexcept;
    void release_parked();
    void release_finished();
    [[nodiscard]] Error bad_free(std::uint64_t address) const;

    mutable SpinLock lock_;
    IHeap& heap_;
    const IProgress& progress_;
    Usage usage_;
    Latest latest_;
    std::deque<Held> held_;
};

}  // namespace executor::gpu
