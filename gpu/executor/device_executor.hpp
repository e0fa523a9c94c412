#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <executor/gpu_executor.hpp>

#include "gpu/executor/streams.hpp"
#include "gpu/gpu.hpp"
#include "gpu/memory/direct_heap.hpp"

namespace executor::gpu {

/// The one IGpuExecutor, over any backend. Destroy it on none of its streams' threads.
class DeviceExecutor final : public IGpuExecutor {
public:
    /// Opens the device, or with `gpu` shares one that is open, and its pool. Null, with the reason, on failure.
    [[nodiscard]] static std::unique_ptr<DeviceExecutor> create(GpuExecutorConfig config,
                                                                std::shared_ptr<monitor::Supervision> supervision,
                                                                ExecutorResult& result,
                                                                std::shared_ptr<Gpu> gpu = nullptr);
    ~DeviceExecutor() override { DeviceExecutor::stop(); }

    void synchronize() override;
    void* allocate_device_memory(std::size_t bytes) override;
    void free_device_memory(void* memory) override;
    void* allocate_unified_memory(std::size_t bytes) override;
    void free_unified_memory(void* memory) override { succeeded(unified_memory_.free(memory)); }
    bool prefetch_memory(const void* memory, std::size_t bytes, int device_id, int stream_id) override;
    void* allocate_host_memory(std::size_t bytes) override { return allocate(host_memory_, bytes); }
    void free_host_memory(void* memory) override { succeeded(host_memory_.free(memory)); }

    bool copy_to_device(void* dst, const void* src, std::size_t bytes, bool async, int stream_id) override;
    bool copy_to_host(void* dst, const void* src, std::size_t bytes, bool async, int stream_id) override;
    bool copy_device_to_device(void* dst, const void* src, std::size_t bytes, bool async, int stream_id) override;
    bool copy_from_peer(IGpuExecutor* source, const void* src, void* dst, std::size_t bytes, bool async,
                        int stream_id) override;

    int create_stream() override { return create_stream_with_priority(GpuTaskConfig{}.priority); }
    int create_stream_with_priority(int priority) override;
    void destroy_stream(int stream_id) override { succeeded(streams_.destroy(stream_id)); }
    void synchronize_stream(int stream_id) override { succeeded(streams_.wait(stream_id)); }

    [[nodiscard]] std::string get_name() const override { return ledger_.config.name; }
    [[nodiscard]] GpuDeviceInfo get_device_info() const override { return gpu_->device().info(); }
    [[nodiscard]] GpuExecutorStatus get_status() const override;
    bool start() override;
    void stop() override;

    /// Accepts no more, and discards the jobs that have not begun unless `finish_queued`. It does not wait.
    void close(bool finish_queued) { streams_.close(finish_queued); }

    /// Copies beside the streams, so that it waits for no job and also works after a stop. The caller keeps jobs off
    /// both ends. With no bytes, it only finds out whether the device still answers.
    Result<void> copy_aside(void* to, const void* from, std::size_t bytes);
    /// It outlives the executor, and then says that it has stopped.
    [[nodiscard]] std::shared_ptr<const Ledger> ledger() const noexcept { return shared_ledger_; }

    /// Reports a failure. Returns whether there was none.
    template <class T>
    bool succeeded(const Result<T>& result) {
        if (!result) report(result.error());
        return static_cast<bool>(result);
    }

    [[nodiscard]] Gpu& gpu() const noexcept { return *gpu_; }
    [[nodiscard]] const IProgress& progress() const noexcept { return streams_; }
    [[nodiscard]] Allocator& device_memory() noexcept { return device_memory_; }
    [[nodiscard]] const Allocator& unified_memory() const noexcept { return unified_memory_; }

private:
    DeviceExecutor(const GpuExecutorConfig& config, std::shared_ptr<monitor::Supervision> supervision,
                   std::shared_ptr<Gpu> gpu);

    std::future<void> submit_kernel_impl(std::function<void(void*)> kernel, const GpuTaskConfig& config) override;
    std::future<void> submit_work(detail::Work&& work, const GpuTaskConfig& config) override;

    void report(const Error& error);
    void* allocate(Allocator& allocator, std::size_t bytes);
    [[nodiscard]] Result<void> check_on_device(const void* memory, std::size_t bytes) const;
    [[nodiscard]] Result<void> check_on_host(const void* memory, std::size_t bytes) const;
    bool copy(void* to, const void* from, std::size_t bytes, bool async, int stream_id);
    template <class Transfer>
    bool transfer(Transfer on_stream, bool async, int stream_id);

    std::shared_ptr<Gpu> gpu_;
    const std::shared_ptr<Ledger> shared_ledger_;
    Ledger& ledger_ = *shared_ledger_;
    Streams streams_{gpu_->device(), ledger_};
    DirectHeap device_heap_;
    DirectHeap unified_heap_;
    DirectHeap host_heap_;
    Allocator device_memory_;
    Allocator unified_memory_{unified_heap_, streams_};
    Allocator host_memory_{host_heap_, streams_};
    const std::size_t memory_total_;
    std::mutex aside_mutex_;
    std::unique_ptr<IStream> aside_;
};

}  // namespace executor::gpu
