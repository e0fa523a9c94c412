#include "src/runtime/gpu_setup.hpp"

#include <fmt/format.h>

#include <exception>
#include <stdexcept>

#include "src/core/backend_names.hpp"

namespace executor::runtime {
namespace {

bool runs_on(const detail::TaskConfig& task, std::size_t gpu) {
    return task.place.kind == detail::Place::Kind::gpu && task.place.index == gpu;
}

/// What a user's stage throws is no reason to try the next backend.
struct StageRefused : std::runtime_error {
    using std::runtime_error::runtime_error;
};

}  // namespace

Gpus::~Gpus() {
    cancel();
    // The first to map a page owns the mapping, so it goes last.
    while (!gpus_.empty()) gpus_.pop_back();
}

Result<void> Gpus::open(const Context& context) {
    stages_.resize(context.options.config.tasks.size());
    try {
        for (std::size_t i = 0; i < context.options.config.gpus.size(); ++i) EXECUTOR_TRY(choose_backend(context, i));
    } catch (const StageRefused& refusal) {
        return Error{refusal.what()};
    }
    return {};
}

Result<void> Gpus::choose_backend(const Context& context, std::size_t index) {
    const Options& options = context.options;
    const detail::GpuConfig& config = options.config.gpus[index];
    const auto backends = options.backend ? std::span<const gpu::GpuBackend>{&*options.backend, 1} : config.backends;
    for (const gpu::GpuBackend& backend : backends) {
        auto opened = try_backend(context, index, backend);
        if (opened) {
            gpus_.push_back(std::move(*opened));
            break;
        }
        const std::string reason =
            fmt::format("gpu '{}' cannot use {}: {}", config.thread.name, name_of(backend), opened.error().message);
        if (&backend == &backends.back()) {
            const std::string& hint = opened.error().hint;
            return Error{reason, hint.empty() ? "choose another backend with --backend" : hint};
        }
        context.notify(reason);
    }
    const gpu::Gpu& gpu = *gpus_.back();
    context.notify(fmt::format("gpu '{}' uses {}: {}", config.thread.name, name_of(gpu.backend()), gpu.traits().name));
    for (const detail::TaskConfig& task : options.config.tasks) {
        if (runs_on(task, index) && task.armed && !gpu.traits().can_arm) {
            context.notify(
                fmt::format("{} cannot arm a stage, so '{}' runs as launch", name_of(gpu.backend()), task.name));
        }
    }
    return {};
}

Result<std::unique_ptr<gpu::Gpu>> Gpus::try_backend(const Context& context, std::size_t index,
                                                    gpu::GpuBackend backend) {
    const detail::SystemConfig& system = context.options.config;
    const detail::GpuConfig& config = system.gpus[index];
    // Just below the GPU's own thread, which must be able to interrupt the work that it watches.
    const auto place_thread = [&scheduler = context.scheduler, &config](rt::Thread& thread) {
        return scheduler.place(
            thread, {.name = {}, .priority = std::max(config.thread.priority - 1, 0), .cpu = config.thread.cpu});
    };
    auto gpu = gpu::Gpu::open(backend, {.index = config.device,
                                        .pool_size = config.memory_pool,
                                        .opencl_source = system.opencl_source,
                                        .place_thread = place_thread});
    EXECUTOR_TRY(gpu);
    EXECUTOR_TRY((*gpu)->map(context.shared_memory));
    for (std::size_t task = 0; task < system.tasks.size(); ++task) {
        if (runs_on(system.tasks[task], index)) EXECUTOR_TRY(load_stage(context, **gpu, task));
    }
    return gpu;
}

Result<void> Gpus::load_stage(const Context& context, gpu::Gpu& gpu, std::size_t task) {
    const Options& options = context.options;
    const detail::TaskConfig& config = options.config.tasks[task];
    // In virtual time nothing is gained by a waiting gate, and it would slow a live system on the same GPU.
    // No thread may be woken there, either.
    static WakerRelay nobody;
    gpu::StagePlan plan{
        .name = std::string{config.name},
        .ports = {},
        .armed = config.armed && !options.virtual_time(),
        .on_completion = options.virtual_time() ? &nobody : &context.dataflow.worker_of(config.place).waker};
    for (const auto topics : {config.inputs, config.outputs}) {
        for (const std::size_t index : topics) {
            const ipc::Topic& topic = *context.dataflow.topics()[index];
            plan.ports.push_back({.size = topic.config().size, .is_input = plan.ports.size() < config.inputs.size()});
            EXECUTOR_TRY(gpu.map(topic.private_memory()));
        }
    }
    try {
        const auto stage = gpu.add_stage(
            std::move(plan), [&](gpu::Setup& setup) { return config.make_stage(setup, options.parameters[task]); });
        EXECUTOR_TRY(stage);
        stages_[task] = {*stage, &gpu};
        return {};
    } catch (const std::exception& error) {
        throw StageRefused{fmt::format("task '{}' cannot start: {}", config.name, error.what())};
    }
}

Result<void> Gpus::arm() {
    for (const Dataflow::LoadedStage& loaded : stages_) {
        if (loaded.stage != nullptr) EXECUTOR_TRY(loaded.stage->top_up());
    }
    return {};
}

void Gpus::cancel() noexcept {
    for (const auto& gpu : gpus_) gpu->cancel();
}

std::vector<Offer::Gpu> Gpus::to_offer(const detail::SystemConfig& config) const {
    std::vector<Offer::Gpu> offered;
    offered.reserve(gpus_.size());
    for (std::size_t i = 0; i < gpus_.size(); ++i) {
        offered.push_back({{.name = std::string{config.gpus[i].thread.name},
                            .backend = gpus_[i]->backend(),
                            .device_id = config.gpus[i].device,
                            .memory_pool_size = config.gpus[i].memory_pool},
                           gpus_[i]});
    }
    return offered;
}

void Gpus::fill(Stats& stats, const detail::SystemConfig& config) const {
    for (std::size_t i = 0; i < gpus_.size(); ++i) {
        stats.gpus.push_back({std::string{config.gpus[i].thread.name}, std::string{name_of(gpus_[i]->backend())},
                              gpus_[i]->traits().name, gpus_[i]->stage_memory()});
    }
}

}  // namespace executor::runtime
