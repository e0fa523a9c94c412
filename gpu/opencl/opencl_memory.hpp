#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "gpu/opencl/opencl_api.hpp"

namespace executor::gpu::opencl {

/// OpenCL 1.2 has handles where CUDA has pointers. So each buffer gets a range of addresses that is reserved, and that
/// nothing is behind: pointers into it can be added to, and the host faults if it follows one.
/// Threads: any. Realtime: unsafe.
class Buffers {
public:
    struct Region {
        cl_mem buffer;
        std::size_t offset;
        std::size_t buffer_size;
        bool is_hosts;
    };

    Buffers() = default;
    Buffers(const Buffers&) = delete;
    Buffers& operator=(const Buffers&) = delete;
    ~Buffers();

    /// With `host`, the buffer is that memory.
    [[nodiscard]] Result<void*> create(cl_context context, std::size_t bytes, void* host = nullptr);
    void destroy(void* start) noexcept;
    /// Nothing for an address of the host.
    [[nodiscard]] std::optional<Region> find(const void* memory) const;

private:
    struct Buffer {
        Memory memory;
        std::size_t size;
        bool is_hosts;
    };

    mutable std::mutex mutex_;
    std::map<std::uint64_t, Buffer> buffers_;
};

}  // namespace executor::gpu::opencl
