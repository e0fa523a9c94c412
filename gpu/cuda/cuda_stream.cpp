#include "gpu/cuda/cuda_stream.hpp"

#include <algorithm>

#include "gpu/event_stream.hpp"
#include "src/core/priority.hpp"

namespace executor::gpu::cuda {
namespace {

struct StreamCalls {
    using NativeStream = Stream;
    using Mark = Event;

    static cudaStream_t default_stream() noexcept { return cudaStreamLegacy; }  // NOLINT(*-no-int-to-ptr)
    static Result<NativeStream> create_native_stream(int priority) {
        return cuda::create_native_stream(priority, false);
    }

    static Result<void> create_mark(Mark& mark, bool timed) {
        cudaEvent_t created = nullptr;
        const cudaError_t code = cudaEventCreateWithFlags(&created, timed ? cudaEventDefault : cudaEventDisableTiming);
        mark.reset(created);
        return checked(code, "create an event");
    }
    static Result<void> record(const Mark& mark, cudaStream_t stream) {
        return checked(cudaEventRecord(mark.get(), stream), "record an event");
    }
    static Result<void> follow(cudaStream_t stream, const Mark& mark) {
        return checked(cudaStreamWaitEvent(stream, mark.get()), "order two streams");
    }
    static Result<bool> has_passed(const Mark& mark) {
        const cudaError_t state = cudaEventQuery(mark.get());
        if (state != cudaErrorNotReady) EXECUTOR_TRY(checked(state, "run the job"));
        return state == cudaSuccess;
    }
    static float milliseconds_between(const Mark& first, const Mark& second) {
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, first.get(), second.get());
        return milliseconds;
    }

    static Result<void> copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
        // A copy to pageable memory waits for its stream anyway. Inside the copy, it would hold up other streams' too.
        cudaPointerAttributes target{};
        if (cudaPointerGetAttributes(&target, to) == cudaSuccess && target.type == cudaMemoryTypeUnregistered) {
            EXECUTOR_TRY(checked(cudaStreamSynchronize(stream), "copy"));
        }
        return checked(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy");
    }

    static Result<void> prefetch(const void* memory, std::size_t bytes, bool to_host, int device, cudaStream_t stream) {
        int migrates = 0;  // a Jetson has one memory, and refuses
        cudaDeviceGetAttribute(&migrates, cudaDevAttrConcurrentManagedAccess, device);
        if (migrates == 0) return {};
#if CUDART_VERSION >= 13000
        const cudaMemLocation place{to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
        return checked(cudaMemPrefetchAsync(memory, bytes, place, 0, stream), "prefetch");
#else
        return checked(cudaMemPrefetchAsync(memory, bytes, to_host ? cudaCpuDeviceId : device, stream), "prefetch");
#endif
    }

    static Result<void> take_error() {
        const cudaError_t code = cudaGetLastError();
        return checked(code == cudaErrorNotReady ? cudaSuccess : code, "enqueue the job's work");
    }
    static Result<void> wait(cudaStream_t stream) { return checked(cudaStreamSynchronize(stream), "run the job"); }
};

}  // namespace

Result<Stream> create_native_stream(int priority, bool for_stage) {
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

Result<std::unique_ptr<IStream>> create_stream(int device) {
    return std::make_unique<EventStream<StreamCalls>>(device);
}

}  // namespace executor::gpu::cuda
