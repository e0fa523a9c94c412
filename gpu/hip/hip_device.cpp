#include "gpu/hip/newer_cuda.hpp"
// It must come first.
#include <fmt/core.h>
#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <type_traits>

#include "gpu/backends.hpp"
#include "gpu/event_stream.hpp"

namespace executor::gpu {
namespace {

Result<void> checked(hipError_t code, std::string_view action) {
    if (code == hipSuccess) return {};
    static_cast<void>(hipGetLastError());  // or the next, innocent call would report it again
    return Error{fmt::format("cannot {}: {}", action, hipGetErrorString(code))};
}

/// For a call whose failure changes nothing.
void attempt(hipError_t code) noexcept {
    if (code != hipSuccess) static_cast<void>(hipGetLastError());
}

struct Release {
    void operator()(hipStream_t stream) const noexcept { attempt(hipStreamDestroy(stream)); }
    void operator()(hipEvent_t event) const noexcept { attempt(hipEventDestroy(event)); }
    void operator()(void* memory) const noexcept { attempt(hipFree(memory)); }
};

struct StreamCalls {
    using NativeStream = std::unique_ptr<std::remove_pointer_t<hipStream_t>, Release>;
    using Mark = std::unique_ptr<std::remove_pointer_t<hipEvent_t>, Release>;

    static hipStream_t default_stream() noexcept { return nullptr; }
    static Result<NativeStream> create_native_stream(int priority) {
        int least = 0;
        int greatest = 0;  // lower numbers are more urgent
        EXECUTOR_TRY(checked(hipDeviceGetStreamPriorityRange(&least, &greatest), "ask for stream priorities"));
        hipStream_t created = nullptr;
        const int level = std::max(least - priority, greatest);
        EXECUTOR_TRY(checked(hipStreamCreateWithPriority(&created, hipStreamNonBlocking, level), "create a stream"));
        return NativeStream{created};
    }

    static Result<void> create_mark(Mark& mark, bool timed) {
        hipEvent_t event = nullptr;
        EXECUTOR_TRY(checked(hipEventCreateWithFlags(&event, timed ? hipEventDefault : hipEventDisableTiming),
                             "create an event"));
        mark.reset(event);
        return {};
    }
    static Result<void> record(const Mark& mark, hipStream_t stream) {
        return checked(hipEventRecord(mark.get(), stream), "record an event");
    }
    static Result<void> follow(hipStream_t stream, const Mark& mark) {
        return checked(hipStreamWaitEvent(stream, mark.get(), 0), "order two streams");
    }
    static Result<bool> has_passed(const Mark& mark) {
        const hipError_t state = hipEventQuery(mark.get());
        if (state == hipErrorNotReady) return false;
        EXECUTOR_TRY(checked(state, "run the job"));
        return true;
    }
    static float milliseconds_between(const Mark& first, const Mark& second) {
        float milliseconds = 0;
        attempt(hipEventElapsedTime(&milliseconds, first.get(), second.get()));
        return milliseconds;
    }

    static Result<void> copy(void* to, const void* from, std::size_t bytes, hipStream_t stream) {
        return checked(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream), "copy");
    }
    static Result<void> prefetch(const void* memory, std::size_t bytes, bool to_host, int device, hipStream_t stream) {
        attempt(hipMemPrefetchAsync(memory, bytes, to_host ? hipCpuDeviceId : device, stream));  // not all can migrate
        return {};
    }

    static Result<void> take_error() {
        const hipError_t code = hipGetLastError();
        return code == hipErrorNotReady ? Result<void>{} : checked(code, "enqueue the job's work");
    }
    static Result<void> wait(hipStream_t stream) { return checked(hipStreamSynchronize(stream), "run the job"); }
};

DeviceFilter identify(int index) {
    hipDeviceProp_t properties{};
    attempt(hipGetDeviceProperties(&properties, index));
    return {DeviceType::Gpu, stream_type_of(GpuBackend::HIP) == GpuBackend::CUDA ? "NVIDIA" : "AMD", properties.name};
}

class HipDevice final : public IDevice {
public:
    explicit HipDevice(int index) noexcept : index_{index} {}

    Result<void> open(std::size_t pool_size) {
        const DeviceScope scope{*this};
        EXECUTOR_TRY(checked(hipGetDeviceProperties(&properties_, index_), "query the device"));
        if (pool_size == 0) return {};
        const auto pool = allocate(MemoryKind::device, pool_size);
        if (!pool) return Error{"for the pool, " + pool.error().message, "make it smaller"};
        pool_.reset(*pool);
        EXECUTOR_TRY(checked(hipMemsetAsync(*pool, 0, pool_size, nullptr), "clear the pool"));
        return checked(hipStreamSynchronize(nullptr), "clear the pool");
    }

    [[nodiscard]] DeviceTraits traits() const override {
        return {.name = properties_.name,
                .pool_address = address_of(pool_.get()),
                .shares_memory = properties_.integrated != 0};
    }

    [[nodiscard]] GpuDeviceInfo info() const override {
        GpuDeviceInfo info{.name = properties_.name,
                           .backend = GpuBackend::HIP,
                           .device_id = index_,
                           .compute_capability_major = properties_.major,
                           .compute_capability_minor = properties_.minor,
                           .max_threads_per_block = properties_.maxThreadsPerBlock,
                           .vendor = identity_.vendor,
                           .type = identity_.type};
        std::ranges::copy(properties_.maxGridSize, std::begin(info.max_blocks_per_grid));
        const DeviceScope scope{*this};
        attempt(hipMemGetInfo(&info.free_memory_bytes, &info.total_memory_bytes));
        return info;
    }

    [[nodiscard]] int enter(std::size_t /*partition*/) const noexcept override {
        int previous = index_;
        attempt(hipGetDevice(&previous));
        if (previous != index_) attempt(hipSetDevice(index_));
        return previous;
    }

    void leave(int previous) const noexcept override {
        if (previous != index_) attempt(hipSetDevice(previous));
    }

    Attachment attach(std::span<std::byte> pages) override {
        const DeviceScope scope{*this};
        Attachment attachment;
        if (checked(hipHostRegister(pages.data(), pages.size(), hipHostRegisterMapped | hipHostRegisterPortable),
                    "pin"))
            attachment.hold = {pages.data(), [](void* memory) { attempt(hipHostUnregister(memory)); }};
        if (properties_.integrated != 0) attempt(hipHostGetDevicePointer(&attachment.address, pages.data(), 0));
        return attachment;
    }

    Result<void*> allocate(MemoryKind kind, std::size_t bytes) override {
        const DeviceScope scope{*this};
        void* memory = nullptr;
        const hipError_t code = kind == MemoryKind::device ? hipMalloc(&memory, bytes)
                                : kind == MemoryKind::unified
                                    ? hipMallocManaged(&memory, bytes, hipMemAttachGlobal)
                                    : hipHostMalloc(&memory, bytes, hipHostMallocPortable | hipHostMallocMapped);
        return code == hipSuccess ? Result<void*>{memory}
                                  : checked(code, fmt::format("allocate {} bytes", bytes)).error();
    }

    void free(MemoryKind kind, void* memory) noexcept override {
        const DeviceScope scope{*this};
        attempt(kind == MemoryKind::host ? hipHostFree(memory) : hipFree(memory));
    }

    [[nodiscard]] bool has_foreign_memory_at(const void* memory) const override {
        hipPointerAttribute_t attributes{};
        if (!checked(hipPointerGetAttributes(&attributes, memory), "look a pointer up")) return false;
#if HIP_VERSION_MAJOR >= 6
        return attributes.type == hipMemoryTypeDevice || attributes.isManaged != 0;
#else
        return attributes.memoryType == hipMemoryTypeDevice || attributes.isManaged != 0;
#endif
    }

    bool reach(const IDevice& other) override {
        const auto* peer = dynamic_cast<const HipDevice*>(&other);
        const DeviceScope scope{*this};
        if (peer != nullptr && peer->index_ != index_) attempt(hipDeviceEnablePeerAccess(peer->index_, 0));
        return peer != nullptr;  // without access, the driver stages the copy itself
    }

    Result<std::unique_ptr<IStream>> create_stream() override {
        return std::make_unique<EventStream<StreamCalls>>(index_);
    }

private:
    int index_;
    DeviceFilter identity_ = identify(index_);
    hipDeviceProp_t properties_{};
    std::unique_ptr<void, Release> pool_;
};

Result<int> count() {
    int devices = 0;
    attempt(hipGetDeviceCount(&devices));
    if (devices > 0) return devices;
    return Error{"HIP finds no device", "check the GPU's driver; on AMD, also that this user may open /dev/kfd"};
}

Result<std::unique_ptr<IDevice>> open(const DeviceOptions& options) {
    auto device = std::make_unique<HipDevice>(options.index);
    EXECUTOR_TRY(device->open(options.pool_size));
    return device;
}

}  // namespace

const Backend hip_backend{GpuBackend::HIP, count, open, identify};

}  // namespace executor::gpu
