#include "gpu/opencl/opencl_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <utility>

#include "gpu/memory/heap.hpp"

namespace executor::gpu::opencl {

Buffers::~Buffers() {
    while (!buffers_.empty()) destroy(pointer_to(buffers_.begin()->first));
}

Result<void*> Buffers::create(cl_context context, std::size_t bytes, void* host) {
    cl_int code = CL_SUCCESS;
    const cl_mem_flags flags = host != nullptr ? CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE;
    Memory memory{api().clCreateBuffer(context, flags, bytes, host, &code)};
    EXECUTOR_TRY(checked(code, fmt::format("allocate {} bytes", bytes)));
    void* start = ::mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return Error{fmt::format("cannot reserve {} addresses: {}", bytes, errno_text(errno))};
    const std::lock_guard lock{mutex_};
    buffers_[address_of(start)] = {std::move(memory), bytes, host != nullptr};
    return start;
}

void Buffers::destroy(void* start) noexcept {
    const std::lock_guard lock{mutex_};
    ::munmap(start, buffers_.extract(address_of(start)).mapped().size);
}

std::optional<Buffers::Region> Buffers::find(const void* memory) const {
    const std::lock_guard lock{mutex_};
    auto entry = buffers_.upper_bound(address_of(memory));
    if (entry == buffers_.begin()) return std::nullopt;
    const auto& [start, buffer] = *--entry;
    const std::size_t offset = address_of(memory) - start;
    return offset < buffer.size ? std::optional{Region{buffer.memory.get(), offset, buffer.size, buffer.is_hosts}}
                                : std::nullopt;
}

}  // namespace executor::gpu::opencl
