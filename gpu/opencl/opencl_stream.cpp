#include <array>
#include <cstring>
#include <utility>

#include "gpu/opencl/opencl_target.hpp"

namespace executor::gpu::opencl {
namespace {

/// OpenCL has neither priorities nor a default queue, so every priority is the same.
class OpenClStream final : public IStream {
public:
    OpenClStream(const Buffers& buffers, CommandQueue queue) : buffers_{buffers}, queue_{std::move(queue)} {}

    Result<void*> select(int /*priority*/) override { return queue_.get(); }

    Result<void> begin(Slot slot) override { return slot.timed ? mark(marks_[slot.index].began) : Result<void>{}; }

    Result<void> copy(void* to, const void* from, std::size_t bytes) override {
        const auto target = buffers_.find(to);
        const auto source = buffers_.find(from);
        cl_command_queue queue = queue_.get();
        cl_int code = CL_SUCCESS;
        if (target && source) {
            code = api().clEnqueueCopyBuffer(queue, source->buffer, target->buffer, source->offset, target->offset,
                                             bytes, 0, nullptr, nullptr);
        } else if (target) {
            code = api().clEnqueueWriteBuffer(queue, target->buffer, CL_FALSE, target->offset, bytes, from, 0, nullptr,
                                              nullptr);
        } else if (source) {
            code = api().clEnqueueReadBuffer(queue, source->buffer, CL_FALSE, source->offset, bytes, to, 0, nullptr,
                                             nullptr);
        } else {  // unified memory, which the host can reach
            EXECUTOR_TRY(wait());
            std::memcpy(to, from, bytes);
        }
        return checked(code, "copy");
    }

    Result<void> end(Slot slot) override {
        if (slot.timed || slot.polled) EXECUTOR_TRY(mark(marks_[slot.index].ended));
        return slot.polled ? checked(api().clFlush(queue_.get()), "flush the queue") : Result<void>{};
    }

    Result<bool> poll(Slot slot) override {
        cl_int state = CL_COMPLETE;
        EXECUTOR_TRY(checked(api().clGetEventInfo(marks_[slot.index].ended.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                  sizeof state, &state, nullptr),
                             "ask for the job's state"));
        if (state < 0) return checked(state, "run the job").error();
        return state == CL_COMPLETE;
    }

    Result<void> wait() override { return checked(api().clFinish(queue_.get()), "run the job"); }

    Duration elapsed(Slot slot) override {
        return time_of(marks_[slot.index].ended) - time_of(marks_[slot.index].began);
    }

private:
    struct Marks {
        Event began;
        Event ended;
    };

    Result<void> mark(Event& event) {
        cl_event marker = nullptr;
        const cl_int code = api().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marker);
        event.reset(marker);
        return checked(code, "enqueue a marker");
    }

    static Duration time_of(const Event& event) {
        cl_ulong time = 0;
        api().clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr);
        return Duration{time};
    }

    const Buffers& buffers_;
    CommandQueue queue_;
    std::array<Marks, Slot::count> marks_;
};

}  // namespace

Result<std::unique_ptr<IStream>> create_stream(const Target& target) {
    cl_int code = CL_SUCCESS;
    CommandQueue queue{api().clCreateCommandQueue(target.context, target.device, CL_QUEUE_PROFILING_ENABLE, &code)};
    EXECUTOR_TRY(checked(code, "create a queue"));
    return std::make_unique<OpenClStream>(*target.buffers, std::move(queue));
}

}  // namespace executor::gpu::opencl
