#include <executor/gpu/memory_manager.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "gpu/executor/device_executor.hpp"

namespace executor::gpu {
namespace {

struct NoJobs final : IProgress {
    [[nodiscard]] std::optional<std::uint64_t> fence() const noexcept override { return std::nullopt; }
    [[nodiscard]] std::uint64_t horizon() const override { return Stream::no_job; }
};

Result<void*> take_from(IGpuExecutor& executor, std::size_t bytes) {
    // Past the failure callback, which must not run under the manager's lock.
    if (auto* own = dynamic_cast<DeviceExecutor*>(&executor)) return own->device_memory().allocate(bytes);
    if (void* memory = executor.allocate_device_memory(bytes)) return memory;
    return Error{fmt::format("cannot take {} bytes from '{}': {}", bytes, executor.get_name(),
                             executor.get_status().last_error_message)};
}

}  // namespace

struct GpuMemoryManager::Parts {
    Parts(IGpuExecutor& source, std::size_t pool_size)
        : executor{source},
          own{dynamic_cast<DeviceExecutor*>(&source)},
          blocks{[&source](std::size_t bytes) { return take_from(source, bytes); },
                 [&source](void* memory) { source.free_device_memory(memory); }},
          pool{take_pool(pool_size)},
          // Without a pool, the executor holds freed blocks back itself.
          allocator{pool ? static_cast<IHeap&>(*pool) : blocks,
                    pool && own != nullptr ? own->progress() : static_cast<const IProgress&>(no_jobs)} {}

    std::optional<detail::MemoryPool> take_pool(std::size_t size) {
        if (size == 0) return std::nullopt;
        const auto block = blocks.allocate(size);
        if (!block) fail(ExecutorErrorCode::DeviceError, block.error());
        const std::size_t alignment = own != nullptr ? own->gpu().traits().alignment : DeviceTraits{}.alignment;
        const std::size_t padding = std::min(round_up(block->address, alignment) - block->address, size);
        return detail::MemoryPool{block->address + padding, size - padding, alignment};
    }

    IGpuExecutor& executor;
    DeviceExecutor* own;  // null for a user's subclass
    NoJobs no_jobs;
    DirectHeap blocks;
    std::optional<detail::MemoryPool> pool;
    Allocator allocator;
};

GpuMemoryManager::GpuMemoryManager(IGpuExecutor* executor, std::size_t pool_size) {
    if (executor == nullptr) {
        fail(ExecutorErrorCode::InvalidArgument,
             {"a GpuMemoryManager needs an executor", "check that it was registered"});
    }
    parts_ = std::make_unique<Parts>(*executor, pool_size);
}

GpuMemoryManager::~GpuMemoryManager() = default;

void* GpuMemoryManager::allocate(std::size_t bytes) {
    const auto memory = parts_->allocator.allocate(bytes);
    if (parts_->own != nullptr) parts_->own->succeeded(memory);
    return memory ? *memory : nullptr;
}

bool GpuMemoryManager::free(void* memory) {
    // There is no telling how far a subclass's jobs have come.
    if (parts_->own == nullptr && parts_->pool && memory != nullptr) parts_->executor.synchronize();
    const auto freed = parts_->allocator.free(memory);
    return parts_->own != nullptr ? parts_->own->succeeded(freed) : static_cast<bool>(freed);
}

GpuMemoryManager::MemoryStats GpuMemoryManager::get_stats() const {
    const Allocator::Usage usage = parts_->allocator.usage();
    return {.total_allocated = usage.bytes,
            .total_free = parts_->pool ? parts_->pool->size() - usage.bytes : 0,
            .allocation_count = usage.blocks};
}

}  // namespace executor::gpu
