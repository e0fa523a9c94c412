#include "src/runtime/gpu_setup.hpp"

#include <fmt/format.h>

#include <exception>
#include <stdexcept>
#include <thread>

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

Result<std::unique_ptr<gpu::Gpu>> open_gpu(const Gpus::Context& context, std::size_t index, gpu::GpuBackend backend) {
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
    if (gpu) EXECUTOR_TRY((*gpu)->map(context.shared_memory));
    return gpu;
}

Result<gpu::Stage*> load_stage(const Gpus::Context& context, gpu::Gpu& gpu, std::size_t task, bool armed,
                               IWaker& on_completion) {
    const Options& options = context.options;
    const detail::TaskConfig& config = options.config.tasks[task];
    gpu::StagePlan plan{.name = std::string{config.name}, .ports = {}, .armed = armed, .on_completion = &on_completion};
    for (const auto topics : {config.inputs, config.outputs}) {
        for (const std::size_t index : topics) {
            const ipc::Topic& topic = *context.dataflow.topics()[index];
            plan.ports.push_back({.size = topic.config().size, .is_input = plan.ports.size() < config.inputs.size()});
            EXECUTOR_TRY(gpu.map(topic.private_memory()));
        }
    }
    try {
        return gpu.add_stage(std::move(plan),
                             [&](gpu::Setup& setup) { return config.make_stage(setup, options.parameters[task]); });
    } catch (const std::exception& error) {
        throw StageRefused{fmt::format("task '{}' cannot start: {}", config.name, error.what())};
    }
}

}  // namespace

Gpus::~Gpus() {
    cancel();
    // The first to map a page owns the mapping, so it goes last.
    while (!gpus_.empty()) gpus_.pop_back();
}

Result<void> Gpus::open(const Context& context) {
    stages_.resize(context.options.config.tasks.size());
    try {
        for (std::size_t i = 0; i < context.options.config.gpus.size(); ++i) {
            EXECUTOR_TRY(choose_backend(context, i));
            EXECUTOR_TRY(open_fallbacks(context, i));
        }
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
    const Options& options = context.options;
    auto gpu = open_gpu(context, index, backend);
    EXECUTOR_TRY(gpu);
    for (std::size_t task = 0; task < options.config.tasks.size(); ++task) {
        const detail::TaskConfig& config = options.config.tasks[task];
        if (!runs_on(config, index)) continue;
        // In virtual time nothing is gained by a waiting gate, and it would slow a live system on the same GPU.
        // No thread may be woken there, either.
        static WakerRelay nobody;
        const auto stage = load_stage(context, **gpu, task, config.armed && !options.virtual_time(),
                                      options.virtual_time() ? nobody : context.dataflow.worker_of(config.place).waker);
        EXECUTOR_TRY(stage);
        stages_[task] = {.stage = *stage, .gpu = gpu->get()};
    }
    return gpu;
}

Result<void> Gpus::open_fallbacks(const Context& context, std::size_t index) {
    const auto tasks = context.options.config.tasks;
    const auto has_fallback = [&](const auto& task) {
        return runs_on(task, index) && task.fallback_budget > Duration::zero();
    };
    if (context.options.virtual_time() || std::ranges::none_of(tasks, has_fallback)) return {};
    auto host = open_gpu(context, index, gpu::GpuBackend::HOST);
    EXECUTOR_TRY(host);
    fallbacks_.push_back(std::move(*host));
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        if (!has_fallback(tasks[task])) continue;
        const auto stage = load_stage(context, *fallbacks_.back(), task, false, context.dataflow.trigger_of(task));
        if (!stage) return Error{"a fallback cannot run on the host: " + stage.error().message, stage.error().hint};
        stages_[task].fallback = *stage;
    }
    return {};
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

Result<void> Gpus::drain(const detail::SystemConfig& config) {
    cancel();
    const Time give_up = monotonic_now() + std::chrono::seconds{1};
    for (std::size_t task = 0; task < stages_.size(); ++task) {
        for (gpu::Stage* stage : {stages_[task].stage, stages_[task].fallback}) {
            while (stage != nullptr && !stage->is_drained()) {
                if (monotonic_now() > give_up) {
                    return Error{fmt::format("stage '{}' is still running on its device", config.tasks[task].name),
                                 "it ends with this process; look for a kernel that never returns"};
                }
                std::this_thread::sleep_for(std::chrono::microseconds{200});
            }
        }
    }
    return {};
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
