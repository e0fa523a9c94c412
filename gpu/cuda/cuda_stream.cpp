#include "gpu/cuda/cuda_stream.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "src/core/priority.hpp"

namespace executor::gpu::cuda {
namespace {

Result<void> record(Event& event, unsigned flags, cudaStream_t stream) {
    if (!event) {
        cudaEvent_t created = nullptr;
        EXECUTOR_TRY(checked(cudaEventCreateWithFlags(&created, flags), "create an event"));
        event.reset(created);
    }
    return checked(cudaEventRecord(event.get(), stream), "record an event");
}

/// A CUDA stream has one priority, so each priority that is used gets its own. Events keep the order across them, and
/// across the default stream. They are non-blocking, so that other executors and libraries cannot hold them up.
class CudaStream final : public IStream {
public:
    explicit CudaStream(int device) noexcept : device_{device} {}

    [[gnu::hot]] Result<void*> select(int lane) override {
        cudaStream_t next = cudaStreamLegacy;  // NOLINT(*-no-int-to-ptr)
        if (lane != default_lane) {
            Stream& stream = lanes_[static_cast<std::size_t>(lane)];
            if (!stream) {
                auto created = create_lane(lane, false);
                EXECUTOR_TRY(created);
                stream = std::move(*created);
            }
            next = stream.get();
        }
        if (next != current_ && busy_) {
            EXECUTOR_TRY(record(bridge_, cudaEventDisableTiming, current_));
            EXECUTOR_TRY(checked(cudaStreamWaitEvent(next, bridge_.get()), "order two streams"));
        }
        busy_ = true;
        return current_ = next;
    }

    [[gnu::hot]] Result<void> begin(Slot slot) override {
        cudaGetLastError();  // the thread's earlier mistakes are not this job's
        return slot.timed ? record(marks_[slot.index].began, cudaEventDefault, current_) : Result<void>{};
    }

    Result<void> copy(void* to, const void* from, std::size_t bytes) override {
        // A copy to pageable memory waits for its stream anyway. Inside the copy, it would hold up other streams' too.
        cudaPointerAttributes target{};
        if (cudaPointerGetAttributes(&target, to) == cudaSuccess && target.type == cudaMemoryTypeUnregistered) {
            EXECUTOR_TRY(checked(cudaStreamSynchronize(current_), "copy"));
        }
        return checked(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, current_), "copy");
    }

    Result<void> prefetch(const void* memory, std::size_t bytes, bool to_host) override {
        int migrates = 0;  // a Jetson has one memory, and refuses
        cudaDeviceGetAttribute(&migrates, cudaDevAttrConcurrentManagedAccess, device_);
        if (migrates == 0 || bytes == 0) return {};
#if CUDART_VERSION >= 13000
        const cudaMemLocation place{to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device_};
        return checked(cudaMemPrefetchAsync(memory, bytes, place, 0, current_), "prefetch");
#else
        return checked(cudaMemPrefetchAsync(memory, bytes, to_host ? cudaCpuDeviceId : device_, current_), "prefetch");
#endif
    }

    Result<void> check_launches() override {
        const cudaError_t code = cudaGetLastError();
        return checked(code == cudaErrorNotReady ? cudaSuccess : code, "enqueue the job's work");
    }

    Result<void> end(Slot slot) override {
        Marks& marks = marks_[slot.index];
        if (slot.timed) return record(marks.ended, cudaEventDefault, current_);
        return slot.polled ? record(marks.passed, cudaEventDisableTiming, current_) : Result<void>{};
    }

    Result<bool> poll(Slot slot) override {
        const Marks& marks = marks_[slot.index];
        const cudaError_t state = cudaEventQuery((slot.timed ? marks.ended : marks.passed).get());
        if (state == cudaErrorNotReady) return false;
        EXECUTOR_TRY(checked(state, "run the job"));
        return true;
    }

    [[gnu::hot]] Result<void> wait() override { return checked(cudaStreamSynchronize(current_), "run the job"); }

    Duration elapsed(Slot slot) override {
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, marks_[slot.index].began.get(), marks_[slot.index].ended.get());
        return std::chrono::duration_cast<Duration>(std::chrono::duration<float, std::milli>{milliseconds});
    }

private:
    struct Marks {
        Event began;
        Event ended;
        Event passed;  // without a time, which makes it cheaper
    };

    int device_;
    std::array<Stream, 4> lanes_;
    cudaStream_t current_ = nullptr;
    bool busy_ = false;
    Event bridge_;
    std::array<Marks, Slot::count> marks_;
};

}  // namespace

Result<Stream> create_lane(int priority, bool for_stage) {
    int least = 0;
    int greatest = 0;
    EXECUTOR_TRY(checked(cudaDeviceGetStreamPriorityRange(&least, &greatest), "ask for stream priorities"));
    // Lower numbers are more urgent.
    const int level = for_stage && priority == highest_priority
                          ? greatest
                          : std::max(least - priority, std::min(greatest + 1, least));
    cudaStream_t created = nullptr;
    EXECUTOR_TRY(checked(cudaStreamCreateWithPriority(&created, cudaStreamNonBlocking, level), "create a stream"));
    return Stream{created};
}

Result<std::unique_ptr<IStream>> create_stream(int device) { return std::make_unique<CudaStream>(device); }

}  // namespace executor::gpu::cuda
