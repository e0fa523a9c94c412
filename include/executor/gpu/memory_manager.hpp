#pragma once

#include <cstddef>
#include <memory>

namespace executor {
class IGpuExecutor;
}

namespace executor::gpu {

/// Device memory with statistics of its own, for one part of a program. What is left is freed with it.
/// Threads: any. Realtime: unsafe.
class GpuMemoryManager {
public:
    struct MemoryStats {
        std::size_t total_allocated = 0;   ///< bytes in use, padding included
        std::size_t total_free = 0;        ///< bytes left in the pool; 0 without one
        std::size_t allocation_count = 0;  ///< blocks in use
    };

    /// Takes a pool of `pool_size` bytes from `executor`, which must outlive this object, or throws ExecutorError.
    /// With 0, each block comes from the executor.
    explicit GpuMemoryManager(IGpuExecutor* executor, std::size_t pool_size = 0);
    GpuMemoryManager(const GpuMemoryManager&) = delete;
    GpuMemoryManager& operator=(const GpuMemoryManager&) = delete;
    ~GpuMemoryManager();

    /// Null on failure.
    [[nodiscard]] void* allocate(std::size_t bytes);
    /// As IGpuExecutor::free_device_memory. Returns false for a double or foreign free.
    bool free(void* memory);
    [[nodiscard]] MemoryStats get_stats() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace executor::gpu
