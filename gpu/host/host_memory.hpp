#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <cstdlib>

#include "gpu/memory/memory_pool.hpp"

/// Plain memory, aligned as a device's is. Threads: any. Realtime: unsafe.
namespace executor::gpu::host {

[[nodiscard]] inline Result<void*> allocate(std::size_t bytes,
                                            std::size_t alignment = detail::MemoryPool::least_alignment) {
    void* memory = nullptr;
    if (::posix_memalign(&memory, alignment, bytes) == 0) return memory;
    return Error{fmt::format("cannot allocate {} bytes: the host has not that much memory", bytes)};
}

inline void free(void* memory) noexcept { std::free(memory); }

}  // namespace executor::gpu::host
