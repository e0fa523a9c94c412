// One job with a CPU form and a GPU form. It settles where it is fastest, moves when other work fills that place, and
// comes back afterwards. Its two buffers follow it.
#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>
#include <thread>

#include "saxpy.hpp"

using namespace executor;
using namespace std::chrono_literals;

namespace {

constexpr unsigned count = 1U << 20U;

class Saxpy {
public:
    Saxpy(Executor& executor, IGpuExecutor& gpu) : executor_{executor}, backend_{gpu.get_status().backend} {
        if (backend_ == gpu::GpuBackend::OPENCL) program_.emplace(gpu, saxpy_source);
        std::ranges::fill(x_.overwrite<float>(), 1.0F);
    }

    /// y += x, wherever that is expected to be done first.
    PlacementDecision run() {
        PlacementDecision decision;
        const AutoTaskConfig job{
            .name = "saxpy", .buffers = {{x_, BufferAccess::read}, {y_, BufferAccess::write}}, .decision = &decision};
        executor_
            .submit_auto(job, JobForm::on_cpu(on_cpu),
                         JobForm::on_gpu("gpu", [this](const JobContext& context) { on_gpu(context); }))
            .get();
        ++runs_;
        return decision;
    }

    [[nodiscard]] bool check() const {
        const auto y = y_.read<float>();
        const auto right = static_cast<unsigned>(std::ranges::count(y, static_cast<float>(runs_)));
        const CoherentBufferStats moves = y_.get_stats();
        std::printf("After %u runs, %u of %u results are right. They were copied %u times.\n", runs_, right, count,
                    static_cast<unsigned>(moves.uploads + moves.downloads));
        return right == count;
    }

private:
    static void on_cpu(const JobContext& job) {
        const auto* x = job.data<const float>(0);
        auto* y = job.data<float>(1);
        for (unsigned i = 0; i < count; ++i) y[i] += x[i];
    }

    void on_gpu(const JobContext& job) const {
        const auto* x = job.data<const float>(0);
        auto* y = job.data<float>(1);
#ifdef EXECUTOR_HAS_CUDA
        if (backend_ == gpu::GpuBackend::CUDA) return launch_saxpy(job.stream<cudaStream_t>(), 1, x, y, count);
#endif
        if (!program_) return on_cpu(job);  // the host plays the device
        job.launch(program_->kernel("saxpy", 1.0F, x, y, count),
                   {.grid_size = {count / 64, 1, 1}, .block_size = {64, 1, 1}});
    }

    Executor& executor_;
    gpu::GpuBackend backend_;
    std::optional<gpu::OpenClProgram> program_;
    CoherentBuffer x_{count * sizeof(float)};
    CoherentBuffer y_{count * sizeof(float)};
    unsigned runs_ = 0;
};

/// Prints where the runs went, and the reasons of the last that was no trial. Returns its place.
std::string show(const char* phase, Saxpy& saxpy, int runs) {
    std::map<std::string, int> places;
    PlacementDecision last;
    for (int i = 0; i < runs; ++i) {
        const PlacementDecision decision = saxpy.run();
        ++places[decision.chosen];
        if (decision.reason != PlacementReason::Trial) last = decision;
    }
    std::printf("%s: %d runs on the CPU, %d on the GPU. Lately %s\n", phase, places["cpu"], places["gpu"],
                last.explain().c_str());
    return last.chosen;
}

}  // namespace

int main() {
    Executor executor;
    executor.initialize({.max_threads = 1});
    for (const auto backend : {gpu::GpuBackend::CUDA, gpu::GpuBackend::OPENCL, gpu::GpuBackend::HOST}) {
        if (executor.register_gpu_executor("gpu", {.backend = backend})) break;
    }
    IGpuExecutor& device = *executor.get_gpu_executor("gpu");
    std::printf("The GPU is %s.\n\n", device.get_device_info().name.c_str());
    Saxpy saxpy{executor, device};

    const bool prefers_gpu = show("Idle", saxpy, 100) == "gpu";

    const auto other_work = [] { std::this_thread::sleep_for(1ms); };
    for (int i = 0; i < 400; ++i) prefers_gpu ? device.submit_kernel(other_work) : executor.submit(other_work);
    show(prefers_gpu ? "With the GPU busy" : "With the CPU busy", saxpy, 100);

    executor.wait_for_completion();
    show("Idle again", saxpy, 100);
    return saxpy.check() ? 0 : 1;
}
