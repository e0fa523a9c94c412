#include "gpu/executor/device_executor.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "gpu/backends.hpp"
#include "src/monitor/tally.hpp"
#include "src/support/backend_names.hpp"

namespace executor::gpu {
namespace {

using Code = ExecutorErrorCode;

ExecutorResult check(const GpuExecutorConfig& config) {
    if (config.name.empty()) return refusal(Code::EmptyName, {"the GPU executor's name is empty", "give it one"});
    if (config.device_id < 0) {
        return refusal(Code::InvalidDevice, {fmt::format("device_id is {}", config.device_id), "devices count from 0"});
    }
    if (config.max_queue_size == 0) return refusal(Code::InvalidQueueSize, {"max_queue_size is 0", "give at least 1"});
    if (config.default_stream_count < 1 || config.default_stream_count > Streams::most) {
        return refusal(Code::InvalidStreamCount,
                       {fmt::format("default_stream_count is {}", config.default_stream_count),
                        fmt::format("choose 1 to {}", Streams::most)});
    }
    if (const auto count = count_devices(config.backend); !count) {
        return refusal(Code::BackendUnavailable, {fmt::format("the backend {} is not available: {}",
                                                              name_of(config.backend), count.error().message),
                                                  count.error().hint});
    }
    if (std::isfinite(config.power_watts) && config.power_watts >= 0) return {};
    return refusal(Code::InvalidArgument,
                   {fmt::format("power_watts is {}", config.power_watts), "give what the device draws, or 0"});
}

Result<void> check_room(const void* memory, std::size_t room, std::size_t bytes) {
    if (room == 0) return Error{fmt::format("{} is in no block that is in use", memory), "it may have been freed"};
    if (bytes <= room) return {};
    return Error{
        fmt::format("{} bytes from {} would pass the end of its block, which is {} bytes on", bytes, memory, room),
        "check the offset and the size"};
}

}  // namespace

std::unique_ptr<DeviceExecutor> DeviceExecutor::create(GpuExecutorConfig config,
                                                       std::shared_ptr<monitor::Supervision> supervision,
                                                       ExecutorResult& result, std::shared_ptr<Gpu> gpu) {
    result = check(config);
    if (!result) return nullptr;
    const auto index = find_device(config.backend, config.device_filter, config.device_id);
    if (!index) {
        result = refusal(Code::InvalidDevice, index.error());
        return nullptr;
    }
    config.device_id = *index;
    if (!gpu) {
        auto opened =
            Gpu::open(config.backend,
                      {.index = *index, .pool_size = config.memory_pool_size, .program_cache = config.program_cache});
        if (!opened) {
            result = refusal(Code::DeviceError, opened.error());
            return nullptr;
        }
        gpu = std::move(*opened);
    }
    std::unique_ptr<DeviceExecutor> executor{new DeviceExecutor{config, std::move(supervision), std::move(gpu)}};
    for (int id = 0; id < config.default_stream_count; ++id) {
        if (const auto stream = executor->streams_.create(GpuTaskConfig{}.priority, id); !stream) {
            result = refusal(Code::StartFailed, stream.error());
            return nullptr;
        }
    }
    return executor;
}

DeviceExecutor::DeviceExecutor(const GpuExecutorConfig& config, std::shared_ptr<monitor::Supervision> supervision,
                               std::shared_ptr<Gpu> gpu)
    : gpu_{std::move(gpu)},
      shared_ledger_{std::make_shared<Ledger>(config, std::move(supervision))},
      device_heap_{heap_of(gpu_->device(), MemoryKind::device)},
      unified_heap_{heap_of(gpu_->device(), MemoryKind::unified)},
      host_heap_{heap_of(gpu_->device(), MemoryKind::host)},
      device_memory_{config.memory_pool_size > 0 ? static_cast<IHeap&>(gpu_->pool()) : device_heap_, streams_},
      memory_total_{config.memory_pool_size > 0 ? gpu_->pool().size() : gpu_->device().info().total_memory_bytes} {}

std::future<void> DeviceExecutor::submit_kernel_impl(std::function<void(void*)> kernel, const GpuTaskConfig& config) {
    return submit_work(detail::make_work(std::move(kernel)), config);
}

[[gnu::hot]] std::future<void> DeviceExecutor::submit_work(detail::Work&& work, const GpuTaskConfig& config) {
    std::future<void> future;
    streams_.submit({work, config, &future});
    return future;
}

void DeviceExecutor::synchronize() { succeeded(streams_.wait(std::nullopt)); }

void DeviceExecutor::report(const Error& error) {
    ledger_.report(FailureKind::GpuFailure, exception_of(Code::InvalidArgument, error));
}

[[gnu::hot]] void* DeviceExecutor::allocate_device_memory(std::size_t bytes) { return allocate(device_memory_, bytes); }

[[gnu::hot]] void DeviceExecutor::free_device_memory(void* memory) { succeeded(device_memory_.free(memory)); }

[[gnu::hot]] void* DeviceExecutor::allocate(Allocator& allocator, std::size_t bytes) {
    const auto memory = allocator.allocate(bytes);
    return succeeded(memory) ? *memory : nullptr;
}

void* DeviceExecutor::allocate_unified_memory(std::size_t bytes) {
    if (gpu_->traits().locks_unified_memory && gpu_->has_waiting_gate()) {
        report(
            {fmt::format("on '{}', touching unified memory would crash while a stage waits on the device", get_name()),
             "use allocate_host_memory, or give its stages 'dispatch: launch'"});
        return nullptr;
    }
    if (ledger_.config.enable_unified_memory) return allocate(unified_memory_, bytes);
    report({fmt::format("'{}' has no unified memory", get_name()), "set enable_unified_memory"});
    return nullptr;
}

Result<void> DeviceExecutor::check_on_device(const void* memory, std::size_t bytes) const {
    // A job may use a block that was freed after it was submitted.
    const bool in_job = Stream::of_this_thread(ledger_) != nullptr;
    for (const Allocator* allocator : {&device_memory_, &unified_memory_}) {
        if (const auto room = allocator->bytes_from(memory, in_job)) return check_room(memory, *room, bytes);
    }
    if (gpu_->device().has_foreign_memory_at(memory)) return {};
    return Error{fmt::format("{} is not device memory of '{}'", memory, get_name()),
                 "check the order of the arguments, and which executor allocated it"};
}

Result<void> DeviceExecutor::check_on_host(const void* memory, std::size_t bytes) const {
    if (memory == nullptr) return Error{"the host pointer of a copy is null"};
    if (device_memory_.bytes_from(memory)) {
        return Error{fmt::format("{} is device memory, not the host's", memory), "use copy_device_to_device"};
    }
    const auto room = host_memory_.bytes_from(memory, Stream::of_this_thread(ledger_) != nullptr);
    return room ? check_room(memory, *room, bytes) : Result<void>{};
}

template <class Transfer>
bool DeviceExecutor::transfer(Transfer on_stream, bool async, int stream_id) {
    const auto enqueue = [this, on_stream](void* /*stream*/) {
        if (const auto enqueued = on_stream(streams_.current()); !enqueued) fail(Code::DeviceError, enqueued.error());
    };
    detail::Work work = detail::make_work(enqueue);
    return !streams_.submit({work, {.stream_id = stream_id, .async = async}, nullptr});
}

bool DeviceExecutor::copy(void* to, const void* from, std::size_t bytes, bool async, int stream_id) {
    return transfer([=](IStream& stream) { return bytes == 0 ? Result<void>{} : stream.copy(to, from, bytes); }, async,
                    stream_id);
}

bool DeviceExecutor::copy_to_device(void* dst, const void* src, std::size_t bytes, bool async, int stream_id) {
    return succeeded(check_on_device(dst, bytes)) && succeeded(check_on_host(src, bytes)) &&
           copy(dst, src, bytes, async, stream_id);
}

bool DeviceExecutor::copy_to_host(void* dst, const void* src, std::size_t bytes, bool async, int stream_id) {
    return succeeded(check_on_device(src, bytes)) && succeeded(check_on_host(dst, bytes)) &&
           copy(dst, src, bytes, async, stream_id);
}

bool DeviceExecutor::copy_device_to_device(void* dst, const void* src, std::size_t bytes, bool async, int stream_id) {
    if (!succeeded(check_on_device(dst, bytes)) || !succeeded(check_on_device(src, bytes))) return false;
    if (address_of(dst) - address_of(src) < bytes || address_of(src) - address_of(dst) < bytes) {
        report({"the two ends of a copy overlap", "go through another block"});
        return false;
    }
    return copy(dst, src, bytes, async, stream_id);
}

bool DeviceExecutor::copy_from_peer(IGpuExecutor* source, const void* src, void* dst, std::size_t bytes, bool async,
                                    int stream_id) {
    if (source == nullptr) return succeeded(Result<void>{Error{"the source executor of a peer copy is null"}});
    auto* const peer = dynamic_cast<DeviceExecutor*>(source);
    if (!succeeded(check_on_device(dst, bytes))) return false;
    if (peer != nullptr && !succeeded(peer->check_on_device(src, bytes))) return false;
    if (peer == nullptr || !gpu_->device().reach(peer->gpu_->device())) {
        return IGpuExecutor::copy_from_peer(source, src, dst, bytes, async, stream_id);
    }
    source->synchronize();
    return copy(dst, src, bytes, false, stream_id);
}

Result<void> DeviceExecutor::copy_aside(void* to, const void* from, std::size_t bytes) {
    const std::lock_guard lock{aside_mutex_};
    const DeviceScope scope{gpu_->device()};
    if (!aside_) {
        auto created = gpu_->device().create_stream();
        EXECUTOR_TRY(created);
        EXECUTOR_TRY((*created)->select(GpuTaskConfig{}.priority));
        aside_ = std::move(*created);
    }
    if (bytes > 0) EXECUTOR_TRY(aside_->copy(to, from, bytes));
    return aside_->wait();
}

bool DeviceExecutor::prefetch_memory(const void* memory, std::size_t bytes, int device_id, int stream_id) {
    const auto room = unified_memory_.bytes_from(memory);
    const Result<void> valid = room ? check_room(memory, *room, bytes)
                                    : Error{fmt::format("{} is not unified memory of '{}'", memory, get_name()),
                                            "prefetch what allocate_unified_memory returned"};
    return succeeded(valid) &&
           transfer([=](IStream& stream) { return stream.prefetch(memory, bytes, device_id < 0); }, true, stream_id);
}

int DeviceExecutor::create_stream_with_priority(int priority) {
    const auto id = streams_.create(priority);
    return succeeded(id) ? *id : -1;
}

GpuExecutorStatus DeviceExecutor::get_status() const {
    const std::size_t used = device_memory_.usage().bytes + gpu_->stage_memory();
    const Ledger::Lock lock = ledger_.lock();
    return {.name = ledger_.config.name,
            .is_running = ledger_.running,
            .backend = ledger_.config.backend,
            .device_id = ledger_.config.device_id,
            .active_kernels = streams_.active_kernels(),
            .completed_kernels = ledger_.completed,
            .failed_kernels = ledger_.failed,
            .queue_size = ledger_.queued,
            .avg_kernel_time_ms = monitor::mean_of(ledger_.weighted_ns, ledger_.weights) / 1e6,
            .memory_used_bytes = used,
            .memory_total_bytes = memory_total_,
            .memory_usage_percent = 100 * monitor::mean_of(used, memory_total_),
            .last_error_message = ledger_.last_error,
            .rejected_kernels = ledger_.rejected};
}

bool DeviceExecutor::start() {
    const Ledger::Lock lock = ledger_.lock();
    ledger_.running = true;
    return true;
}

void DeviceExecutor::stop() {
    close(true);
    DeviceExecutor::synchronize();
    for (Allocator* allocator : {&device_memory_, &unified_memory_, &host_memory_}) allocator->reclaim();
}

}  // namespace executor::gpu
