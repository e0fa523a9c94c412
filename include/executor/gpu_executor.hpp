#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <string>
#include <utility>

#include <executor/core/errors.hpp>
#include <executor/gpu/cuda_loader.hpp>
#include <executor/gpu/detail/work.hpp>
#include <executor/gpu/memory_manager.hpp>
#include <executor/gpu/opencl_program.hpp>
#include <executor/gpu/types.hpp>

namespace executor {

namespace detail {
class Placer;
}

/// One device with its streams and its memory. Work and copies on one stream run in the order submitted. A call that
/// returns false or null leaves the reason in the status, and gives it to the failure callback.
/// Threads: any, callables included. Realtime: unsafe, all of it; a realtime thread may post() a task that submits.
class IGpuExecutor {
public:
    virtual ~IGpuExecutor() = default;

    /// `callable` enqueues work. It takes nothing, or the stream (as void*, or the backend's own type) and
    /// perhaps `config`. The future is ready, and the callable is destroyed, once the device has finished.
    template <class Callable>
    std::future<void> submit_kernel(Callable&& callable, const gpu::GpuTaskConfig& config = {}) {
        return submit_work(gpu::detail::make_work(std::forward<Callable>(callable)), config);
    }
    /// Both wait for what was submitted before, on this executor alone. In a callable they wait for its own stream.
    virtual void wait_for_completion() { synchronize(); }
    virtual void synchronize() = 0;

    /// Aligned to at least 256 bytes. On OpenCL the pointer only names the memory: see gpu::OpenClProgram.
    virtual void* allocate_device_memory(std::size_t bytes) = 0;
    /// The block is used again only after the work that was submitted before. Null is ignored.
    virtual void free_device_memory(void* memory) = 0;
    /// Memory that both the host and the device can use. Needs enable_unified_memory, and is not from the pool.
    virtual void* allocate_unified_memory(std::size_t /*bytes*/) { return nullptr; }
    virtual void free_unified_memory(void* /*memory*/) {}
    /// Starts moving unified memory, in the stream's order: to the host for a negative id, and else to this device.
    virtual bool prefetch_memory(const void* /*memory*/, std::size_t /*bytes*/, int /*device_id*/ = 0,
                                 int /*stream_id*/ = 0) {
        return false;
    }
    /// Host memory that copies fastest, and fully beside kernels: on CUDA it is pinned.
    virtual void* allocate_host_memory(std::size_t /*bytes*/) { return nullptr; }
    virtual void free_host_memory(void* /*memory*/) {}

    /// A device pointer may be anywhere in a block, and the copy must end in that block. The host memory of an
    /// asynchronous copy must be left alone until the stream has passed it.
    virtual bool copy_to_device(void* dst, const void* src, std::size_t bytes, bool async = false,
                                int stream_id = 0) = 0;
    virtual bool copy_to_host(void* dst, const void* src, std::size_t bytes, bool async = false, int stream_id = 0) = 0;
    virtual bool copy_device_to_device(void* dst, const void* src, std::size_t bytes, bool async = false,
                                       int stream_id = 0) = 0;
    /// From another executor's memory, after its work so far: directly where the devices allow, and else through the
    /// host. It has finished on return whatever `async` says, since the source could not know when to reuse its block.
    virtual bool copy_from_peer(IGpuExecutor* source, const void* src, void* dst, std::size_t bytes, bool async = false,
                                int stream_id = 0);

    /// Returns -1 on failure. The id is valid on this executor alone.
    virtual int create_stream() = 0;
    /// 0 low to 3 critical. Only CUDA and HIP devices have priorities.
    virtual int create_stream_with_priority(int /*priority*/) { return create_stream(); }
    /// Lets the stream's work finish first. Stream 0 stays.
    virtual void destroy_stream(int stream_id) = 0;
    virtual void synchronize_stream(int stream_id) = 0;

    [[nodiscard]] virtual std::string get_name() const = 0;
    [[nodiscard]] virtual gpu::GpuDeviceInfo get_device_info() const = 0;
    [[nodiscard]] virtual gpu::GpuExecutorStatus get_status() const = 0;
    /// Accepts work again. Returns whether it is running.
    virtual bool start() = 0;
    /// Accepts no more work, and waits for what was submitted. Memory and streams stay.
    virtual void stop() = 0;

protected:
    /// For a subclass: runs `kernel` with its stream.
    virtual std::future<void> submit_kernel_impl(std::function<void(void*)> kernel,
                                                 const gpu::GpuTaskConfig& config) = 0;

private:
    friend class detail::Placer;
    virtual std::future<void> submit_work(gpu::detail::Work&& work, const gpu::GpuTaskConfig& config);
};

}  // namespace executor
