#include "gpu/cuda/cuda_queue.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "gpu/cuda/cuda_pass.hpp"
#include "gpu/cuda/cuda_stream.hpp"

namespace executor::gpu::cuda {
namespace {

class CudaQueue final : public IQueue {
public:
    CudaQueue(const IDevice& device, const StagePlan& plan, Stream stream)
        : device_{device}, plan_{plan}, stream_{std::move(stream)}, pass_{plan, stream_.get()} {}

    ~CudaQueue() override { cudaStreamSynchronize(stream_.get()); }

    Result<void> load(detail::MemoryPool& pool, unsigned& free_sms) {
        const auto caveat = pass_.load_teams(free_sms);
        EXECUTOR_TRY(caveat);
        caveat_ = *caveat;
        if (plan_.dispatch == Dispatch::resident) EXECUTOR_TRY(pass_.make_resident(pool));
        // Native work cannot tell that a pass is empty, so what it does to the pool while loading is undone.
        std::vector<std::byte> kept(plan_.has_native_work() ? pool.used() : 0);
        void* const pool_start = pointer_to(device_.traits().pool_address);
        EXECUTOR_TRY(copy(kept.data(), pool_start, kept.size()));
        // The first run loads each kernel, and lets libraries do what they cannot do under capture.
        EXECUTOR_TRY(run_empty_pass());
        EXECUTOR_TRY(capture());
        if (graph_) EXECUTOR_TRY(run_empty_pass());
        return copy(pool_start, kept.data(), kept.size());
    }

    Result<void> enqueue() override {
        const DeviceScope scope{device_, plan_.partition};
        return graph_ ? checked(cudaGraphLaunch(graph_.get(), stream_.get()), "launch the graph") : pass_.enqueue();
    }

    Result<void> check() override {
        const cudaError_t state = cudaStreamQuery(stream_.get());
        return checked(state == cudaErrorNotReady ? cudaSuccess : state, "run the stage");
    }

    [[nodiscard]] std::string caveat() const override { return caveat_; }

private:
    Result<void> capture() {
        // A launched stage may have native work that cannot be captured, and has no empty passes.
        const bool native = plan_.has_native_work();
        if (plan_.dispatch == Dispatch::resident || (native && plan_.dispatch == Dispatch::launch)) return {};
        auto graph = pass_.capture();
        EXECUTOR_TRY(graph);
        graph_ = std::move(*graph);
        const auto keeps_state = [](const auto& step) {
            const auto* work = std::get_if<detail::NativeStep>(&step);
            return work != nullptr && work->keeps_state;
        };
        if (std::ranges::none_of(plan_.steps, keeps_state)) return {};
        if (auto guarded = pass_.capture_guarded()) {
            graph_ = std::move(*guarded);
        } else {
            caveat_ = fmt::format("its native work also runs, on dummy ports, when a gate times out ({})",
                                  guarded.error().message);
        }
        return {};
    }

    /// Leaves the mailbox and the pass as new.
    Result<void> run_empty_pass() {
        detail::Mailbox& mailbox = *plan_.gate.mailbox;
        for (auto& doorbell : mailbox.doorbells) detail::store_release(doorbell[detail::cancel_word], 1);
        EXECUTOR_TRY(enqueue());
        EXECUTOR_TRY(
            checked(cudaMemsetAsync(plan_.gate.pass, 0, sizeof(detail::Pass), stream_.get()), "reset the stage"));
        EXECUTOR_TRY(checked(cudaStreamSynchronize(stream_.get()), "warm the stage up"));
        mailbox = {};
        return {};
    }

    static Result<void> copy(void* to, const void* from, std::size_t bytes) {
        if (bytes == 0) return {};
        // In the default stream, after whatever the stage's constructor has put there.
        EXECUTOR_TRY(checked(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copy the pool"));
        return checked(cudaStreamSynchronize(nullptr), "copy the pool");
    }

    const IDevice& device_;
    const StagePlan& plan_;
    Stream stream_;
    CudaPass pass_;
    GraphExec graph_;
    std::string caveat_;
};

}  // namespace

Result<std::unique_ptr<IQueue>> load_queue(const IDevice& device, const StagePlan& plan, detail::MemoryPool& pool,
                                           unsigned& free_sms) {
    auto stream = create_native_stream(plan.priority, true);
    EXECUTOR_TRY(stream);
    auto queue = std::make_unique<CudaQueue>(device, plan, std::move(*stream));
    EXECUTOR_TRY(queue->load(pool, free_sms));
    return queue;
}

}  // namespace executor::gpu::cuda
