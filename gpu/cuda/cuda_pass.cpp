#include "gpu/cuda/cuda_pass.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "gpu/cuda/gate.hpp"
#include "src/core/memory.hpp"
#include "src/support/failure.hpp"

namespace executor::gpu::cuda {
namespace {

/// With `overlap`, the kernel may start early if it was compiled to wait: see follow_previous_kernel().
template <class Argument>
Result<void> launch_entry(const void* entry, dim3 grid, unsigned block, Argument argument, cudaStream_t stream,
                          bool overlap) {
    cudaFuncAttributes compiled{};
    if (overlap) EXECUTOR_TRY(checked(cudaFuncGetAttributes(&compiled, entry), "load a kernel"));
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{grid, dim3{block}, 0, stream, &early, compiled.ptxVersion >= 90 ? 1U : 0U};
    void* arguments = &argument;
    return checked(cudaLaunchKernelExC(&config, entry, &arguments), "launch a kernel");
}

Result<const detail::CudaKernel*> find_kernel(const detail::KernelStep& step) {
    for (const auto* kernel = detail::CudaKernel::first; kernel != nullptr; kernel = kernel->next) {
        if (step.name == kernel->name) return kernel;
    }
    return Error{fmt::format("kernel '{}' was not compiled for CUDA", step.name),
                 "list its file under SOURCES, with a name that ends in kernels.h"};
}

Result<void> enqueue_kernel(const detail::KernelStep& step, const detail::Gate& gate, cudaStream_t stream,
                            bool overlap) {
    const auto kernel = find_kernel(step);
    EXECUTOR_TRY(kernel);
    const auto& size = step.launch.size;
    const auto block = static_cast<unsigned>(std::min<std::size_t>(round_up(size[0], 32), 256));
    const dim3 grid{(size[0] + block - 1) / block, size[1], size[2]};
    // A sample that is always in its shadow needs no look-up.
    detail::Launch launch = step.launch;
    for (std::size_t i = 0; i < step.types.size(); ++i) {
        if (launch.ports[i] < 0 || gate.ports[launch.ports[i]].way == detail::Way::in_place) continue;
        launch.values[i] = address_of(gate.ports[std::exchange(launch.ports[i], -1)].shadow);
    }
    return launch_entry((*kernel)->entry, grid, block, launch, stream, overlap);
}

Result<void> enqueue_native(const detail::NativeStep& step, cudaStream_t stream) {
    try {
        step.run(stream);
    } catch (...) {
        return Error{"its native work threw: " + message_of(std::current_exception())};
    }
    return checked(cudaGetLastError(), "enqueue native work");
}

unsigned completion_threads(const detail::Gate& gate) { return std::max(gate.words_out, 1U); }

Result<GraphExec> instantiate(const Graph& graph) {
    cudaGraphExec_t executable = nullptr;
    EXECUTOR_TRY(checked(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "instantiate the graph"));
    return GraphExec{executable};
}

}  // namespace

Result<std::string> CudaPass::load_teams(unsigned& free_sms) {
    std::string caveat;
    for (std::size_t i = 0; i < plan_.steps.size(); ++i) {
        const auto* step = std::get_if<detail::KernelStep>(&plan_.steps[i]);
        if (step == nullptr || step->team.steps == 0) continue;
        Error why{"it was built without nvcc, or has too many steps or numbers for one", "see docs/networks.md"};
        if (!step->team.image.empty()) {
            auto team = CudaTeam::load(step->team.image);
            EXECUTOR_TRY(team);
            if (team->blocks() > free_sms) {
                why = {fmt::format("one kernel needs {} SMs, and {} are free", team->blocks(), free_sms),
                       "give it 'reserve_sms', and it takes no more than those"};
            } else if (team->blocks() > 0) {
                free_sms -= team->blocks();
                teams_.emplace(i, std::move(*team));
                continue;
            }
        }
        if (plan_.dispatch == Dispatch::resident && plan_.steps.size() > detail::max_resident_steps)
            return Error{fmt::format("the network of '{}' is not one kernel, so it cannot be resident: {}", plan_.name,
                                     why.message),
                         why.hint};
        caveat = fmt::format("its network runs as a slow kernel for each step: {}; {}", why.message, why.hint);
    }
    return caveat;
}

Result<void> CudaPass::make_resident(detail::MemoryPool& pool) {
    if (is_one_team()) return {};
    std::vector<detail::ResidentStep> steps;
    for (const auto& recorded : plan_.steps) {
        const auto& step = std::get<detail::KernelStep>(recorded);
        const auto kernel = find_kernel(step);
        EXECUTOR_TRY(kernel);
        resident_entry_ = (*kernel)->resident_entry;
        if (resident_entry_ == nullptr) return Error{fmt::format("kernel '{}' has no resident form", step.name)};
        auto& [run, launch] = steps.emplace_back(detail::ResidentStep{nullptr, step.launch});
        EXECUTOR_TRY(checked(cudaMemcpyFromSymbol(&run, (*kernel)->resident_step, sizeof run), "find a kernel"));
    }
    const auto address = pool.reserve(steps.size(), sizeof steps[0]);
    EXECUTOR_TRY(address);
    auto* const on_device = static_cast<detail::ResidentStep*>(pointer_to(*address));
    resident_ = {plan_.gate, on_device, static_cast<std::uint32_t>(steps.size())};
    return checked(cudaMemcpyAsync(on_device, steps.data(), steps.size() * sizeof steps[0], cudaMemcpyDefault, stream_),
                   "copy the steps");
}

Result<void> CudaPass::enqueue_team(std::size_t step, detail::TeamCall::Part part) const {
    return teams_.at(step).enqueue({plan_.gate, std::get<detail::KernelStep>(plan_.steps[step]).launch, part}, stream_);
}

Result<void> CudaPass::enqueue() const {
    using Part = detail::TeamCall::Part;
    if (is_one_team()) return enqueue_team(0, plan_.dispatch == Dispatch::resident ? Part::resident : Part::pass);
    if (resident_entry_ != nullptr) {
        return launch_entry(resident_entry_, {}, detail::gate_threads, resident_, stream_, false);
    }
    EXECUTOR_TRY(launch_entry(gate_entry(), {}, detail::gate_threads, plan_.gate, stream_, false));
    EXECUTOR_TRY(enqueue_steps(true));
    const bool overlap = plan_.steps.empty() || std::holds_alternative<detail::KernelStep>(plan_.steps.back());
    return launch_entry(completion_entry(), {}, completion_threads(plan_.gate), plan_.gate, stream_, overlap);
}

Result<void> CudaPass::enqueue_steps(bool follows_gate) const {
    bool overlap = follows_gate;
    for (std::size_t i = 0; i < plan_.steps.size(); ++i) {
        const auto& step = plan_.steps[i];
        const auto* kernel = std::get_if<detail::KernelStep>(&step);
        if (kernel != nullptr && teams_.contains(i)) {
            EXECUTOR_TRY(enqueue_team(i, detail::TeamCall::Part::steps));
            i += kernel->team.steps - 1;
            overlap = true;
            continue;
        }
        EXECUTOR_TRY(kernel != nullptr ? enqueue_kernel(*kernel, plan_.gate, stream_, overlap)
                                       : enqueue_native(std::get<detail::NativeStep>(step), stream_));
        overlap = kernel != nullptr;
    }
    return {};
}

Result<GraphExec> CudaPass::capture() const {
    EXECUTOR_TRY(checked(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "begin a capture"));
    const Result<void> enqueued = enqueue();
    cudaGraph_t captured = nullptr;
    const Result<void> ended = checked(cudaStreamEndCapture(stream_, &captured), "capture the stage");
    const Graph graph{captured};
    if (enqueued && ended) return instantiate(graph);
    return Error{(enqueued ? ended : enqueued).error().message,
                 "native work that allocates or synchronises cannot be armed: use `dispatch: launch`"};
}

Result<GraphExec> CudaPass::capture_guarded() const {
#if CUDART_VERSION >= 12040
    cudaGraph_t created = nullptr;
    EXECUTOR_TRY(checked(cudaGraphCreate(&created, 0), "create a graph"));
    const Graph graph{created};
    cudaGraphConditionalHandle condition{};
    EXECUTOR_TRY(checked(cudaGraphConditionalHandleCreate(&condition, created, 0, cudaGraphCondAssignDefault),
                         "create a condition"));
    cudaGraphNode_t last = nullptr;
    const auto append = [&](cudaGraphNodeParams& node) {
        cudaGraphNode_t previous = last;
        const std::size_t dependencies = previous != nullptr ? 1 : 0;
#if CUDART_VERSION >= 13000
        return checked(cudaGraphAddNode(&last, created, &previous, nullptr, dependencies, &node), "add a node");
#else
        return checked(cudaGraphAddNode(&last, created, &previous, dependencies, &node), "add a node");
#endif
    };
    detail::Gate gate = plan_.gate;
    std::array<void*, 2> arguments{&gate, &condition};
    const auto append_kernel = [&](const void* entry, unsigned threads) {
        cudaGraphNodeParams node{};
        node.type = cudaGraphNodeTypeKernel;
        node.kernel = {const_cast<void*>(entry), dim3{}, dim3{threads}, 0, arguments.data(), nullptr};
        return append(node);
    };

    EXECUTOR_TRY(append_kernel(conditional_gate_entry(), detail::gate_threads));
    cudaGraphNodeParams guard{};
    guard.type = cudaGraphNodeTypeConditional;
    guard.conditional.handle = condition;
    guard.conditional.type = cudaGraphCondTypeIf;
    guard.conditional.size = 1;
    EXECUTOR_TRY(append(guard));
    cudaGraph_t body = guard.conditional.phGraph_out[0];
    EXECUTOR_TRY(
        checked(cudaStreamBeginCaptureToGraph(stream_, body, nullptr, nullptr, 0, cudaStreamCaptureModeThreadLocal),
                "begin a capture"));
    const Result<void> enqueued = enqueue_steps(false);
    EXECUTOR_TRY(checked(cudaStreamEndCapture(stream_, &body), "capture the stage"));
    EXECUTOR_TRY(enqueued);
    EXECUTOR_TRY(append_kernel(completion_entry(), completion_threads(gate)));
    return instantiate(graph);
#else
    return Error{"this program was built with a CUDA older than 12.4"};
#endif
}

}  // namespace executor::gpu::cuda
