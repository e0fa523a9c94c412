#include "gpu/cuda/cuda_queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "gpu/cuda/cuda_api.hpp"
#include "gpu/cuda/gate.hpp"
#include "src/core/failure.hpp"
#include "src/core/memory.hpp"

namespace executor::gpu::cuda {
namespace {

/// With `overlap`, the kernel may start early if it was compiled to wait: see follow_previous_kernel().
Result<void> launch_entry(const void* entry, dim3 grid, unsigned block, void* argument, cudaStream_t stream,
                          bool overlap) {
    cudaFuncAttributes compiled{};
    if (overlap) EXECUTOR_TRY(checked(cudaFuncGetAttributes(&compiled, entry), "load a kernel"));
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{grid, dim3{block}, 0, stream, &early, compiled.ptxVersion >= 90 ? 1U : 0U};
    return checked(cudaLaunchKernelExC(&config, entry, &argument), "launch a kernel");
}

Result<void> enqueue_kernel(const detail::KernelStep& step, cudaStream_t stream, bool overlap) {
    const detail::CudaKernel* kernel = detail::CudaKernel::first;
    while (kernel != nullptr && step.name != kernel->name) kernel = kernel->next;
    if (kernel == nullptr) {
        return Error{fmt::format("kernel '{}' was not compiled for CUDA", step.name),
                     "list its file under SOURCES, with a name that ends in kernels.h"};
    }
    detail::Launch launch = step.launch;
    const auto block = static_cast<unsigned>(std::min<std::size_t>(round_up(launch.size[0], 32), 256));
    const dim3 grid{(launch.size[0] + block - 1) / block, launch.size[1], launch.size[2]};
    return launch_entry(kernel->entry, grid, block, &launch, stream, overlap);
}

Result<void> enqueue_native(const detail::NativeStep& step, cudaStream_t stream) {
    try {
        step.run(stream);
    } catch (...) {
        return Error{"its native work threw: " + message_of(std::current_exception())};
    }
    return checked(cudaGetLastError(), "enqueue native work");
}

class CudaQueue final : public IQueue {
public:
    CudaQueue(int device, const StagePlan& plan, Mailbox* mailbox)
        : device_{device},
          plan_{plan},
          gate_{mailbox, plan.pass, static_cast<std::uint32_t>(plan.ports.size()), {}},
          has_native_work_{std::ranges::any_of(
              plan.steps, [](const auto& step) { return std::holds_alternative<detail::NativeStep>(step); })} {}
    ~CudaQueue() override {
        if (stream_) cudaStreamSynchronize(stream_.get());
    }

    Result<void> load(detail::MemoryPool& pool) {
        EXECUTOR_TRY(shadow_ports(pool));
        int least = 0;
        int greatest = 0;
        cudaStream_t stream = nullptr;
        EXECUTOR_TRY(checked(cudaDeviceGetStreamPriorityRange(&least, &greatest), "ask for stream priorities"));
        EXECUTOR_TRY(
            checked(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest), "create a stream"));
        stream_.reset(stream);
        // The first run loads each kernel, and lets libraries do what they cannot do under capture.
        EXECUTOR_TRY(run_empty_pass());
        // A launched stage may have native work that cannot be captured.
        if (has_native_work_ && !plan_.armed) return {};
        EXECUTOR_TRY(capture());
        return run_empty_pass();
    }

    Result<void> enqueue() override {
        EXECUTOR_TRY(checked(cudaSetDevice(device_), "select the device"));
        return graph_ ? checked(cudaGraphLaunch(graph_.get(), stream_.get()), "launch the graph") : enqueue_steps();
    }

    Result<void> check() override {
        const cudaError_t state = cudaStreamQuery(stream_.get());
        return checked(state == cudaErrorNotReady ? cudaSuccess : state, "run the stage");
    }

private:
    Result<void> shadow_ports(detail::MemoryPool& pool) {
        for (std::size_t i = 0; i < plan_.ports.size(); ++i) {
            const PortShape& port = plan_.ports[i];
            const bool copied = port.is_input && port.size <= gate_copy_limit;
            if (!copied && !has_native_work_) continue;
            const auto shadow = pool.reserve(round_up(port.size, 16));
            EXECUTOR_TRY(shadow);
            gate_.ports[i] = {address_in(*shadow), copied ? static_cast<std::uint32_t>(port.size) : 0};
        }
        return {};
    }

    Result<void> enqueue_steps() {
        const bool overlap = !has_native_work_;
        EXECUTOR_TRY(launch_entry(gate_entry(), {}, gate_threads, &gate_, stream_.get(), false));
        for (const auto& step : plan_.steps) {
            const auto* kernel = std::get_if<detail::KernelStep>(&step);
            EXECUTOR_TRY(kernel != nullptr ? enqueue_kernel(*kernel, stream_.get(), overlap)
                                           : enqueue_native(std::get<detail::NativeStep>(step), stream_.get()));
        }
        return launch_entry(completion_entry(), {}, 1, &gate_, stream_.get(), overlap);
    }

    Result<void> capture() {
        EXECUTOR_TRY(
            checked(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), "begin a capture"));
        const Result<void> enqueued = enqueue_steps();
        cudaGraph_t captured = nullptr;
        const Result<void> ended = checked(cudaStreamEndCapture(stream_.get(), &captured), "capture the stage");
        const Graph graph{captured};
        if (!enqueued || !ended) {
            return Error{(enqueued ? ended : enqueued).error().message,
                         "native work that allocates or synchronises cannot be armed: use `dispatch: launch`"};
        }
        cudaGraphExec_t executable = nullptr;
        EXECUTOR_TRY(checked(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "instantiate the graph"));
        graph_.reset(executable);
        return {};
    }

    /// Leaves the mailbox and the pass as new.
    Result<void> run_empty_pass() {
        store_release(plan_.mailbox->doorbell[0], 1);
        EXECUTOR_TRY(enqueue());
        EXECUTOR_TRY(checked(cudaMemsetAsync(plan_.pass, 0, sizeof *plan_.pass, stream_.get()), "reset the stage"));
        EXECUTOR_TRY(checked(cudaStreamSynchronize(stream_.get()), "warm the stage up"));
        *plan_.mailbox = {};
        return {};
    }

    int device_;
    const StagePlan& plan_;
    Gate gate_;
    bool has_native_work_;
    Stream stream_;
    GraphExec graph_;
};

}  // namespace

Result<std::unique_ptr<IQueue>> load_queue(int device, const StagePlan& plan, Mailbox* mailbox,
                                           detail::MemoryPool& pool) {
    auto queue = std::make_unique<CudaQueue>(device, plan, mailbox);
    EXECUTOR_TRY(queue->load(pool));
    return queue;
}

}  // namespace executor::gpu::cuda
