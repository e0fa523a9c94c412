#include "src/runtime/dataflow/gpus.hpp"

#include <fmt/format.h>

#include <exception>
#include <stdexcept>
#include <thread>

#include <executor/gpu/detail/device_gate.hpp>

#include "gpu/backends.hpp"
#include "src/support/backend_names.hpp"

namespace executor::runtime {
namespace {

/// What a device calls when it has finished.
IWaker* completion_waker(const Gpus::Context& context, IWaker& worker) {
    static WakerRelay nobody;
    return context.timing.are_devices_asynchronous() ? &worker : &nobody;
}

bool runs_on(const detail::TaskConfig& task, std::size_t gpu) { return task.on_gpu == gpu && !task.leader; }

/// What a user's stage throws is no reason to try the next backend.
struct StageRefused : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The stages of one pass, as one.
struct PassCode final : gpu::detail::IStageCode {
    void record(gpu::Recorder& recorder) override {
        for (const auto& stage : stages) stage->record(recorder);
    }
    std::vector<std::unique_ptr<gpu::detail::IStageCode>> stages;
};

void map_topics(const Gpus::Context& context, std::size_t index, gpu::Gpu& gpu) {
    std::vector<std::span<std::byte>> memory;
    for (const detail::TaskConfig& task : context.options.config.tasks) {
        if (!runs_on(task, index)) continue;
        if (memory.empty()) memory.assign(context.segments.begin(), context.segments.end());
        for (const auto topics : {task.inputs, task.outputs}) {
            for (const std::size_t topic : topics) memory.push_back(context.dataflow.topics()[topic]->private_memory());
        }
    }
    bool told = false;
    for (const std::span<std::byte> pages : memory) {
        const Result<void> mapped = gpu.map(pages);
        if (mapped || std::exchange(told, true)) continue;
        context.notify(fmt::format("gpu '{}' copies large samples through pinned staging: {}",
                                   context.options.config.gpus[index].name, mapped.error().message));
    }
}

gpu::DeviceFilter filter_of(const detail::GpuConfig& config) {
    return {config.type, std::string{config.vendor}, std::string{config.device_name}};
}

Result<std::unique_ptr<gpu::Gpu>> open_gpu(const Gpus::Context& context, std::size_t index, gpu::GpuBackend backend) {
    const detail::SystemConfig& system = context.options.config;
    const detail::GpuConfig& config = system.gpus[index];
    const auto configure_thread = [&scheduler = context.scheduler](rt::Thread& thread, const auto& planned) {
        return scheduler.configure(thread, planned);
    };
    const auto found = gpu::find_device(backend, filter_of(config), config.device);
    EXECUTOR_TRY(found);
    auto device = context.open_device(backend, {.index = *found,
                                                .pool_size = config.memory_pool,
                                                .opencl_source = system.opencl_source,
                                                .configure_thread = configure_thread,
                                                .program_cache = std::string{config.program_cache}});
    EXECUTOR_TRY(device);
    auto gpu = std::make_unique<gpu::Gpu>(backend, std::move(*device), config.memory_pool);
    map_topics(context, index, *gpu);
    return gpu;
}

/// Returns each task's partition.
Result<std::vector<std::size_t>> reserve_sms(const Gpus::Context& context, std::size_t index, gpu::Gpu& gpu) {
    const auto tasks = context.options.config.tasks;
    std::vector<std::size_t> partitions(tasks.size());
    std::vector<unsigned> wanted;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        if (!runs_on(tasks[task], index) || tasks[task].reserve_sms == 0) continue;
        if (gpu.traits().can_partition) {
            wanted.push_back(tasks[task].reserve_sms);
            partitions[task] = wanted.size();
        } else {
            context.notify(fmt::format("this {} driver cannot reserve SMs, so other work can delay '{}'",
                                       name_of(gpu.backend()), tasks[task].name));
        }
    }
    if (wanted.empty()) return partitions;
    const auto sizes = gpu.device().partition(wanted);
    EXECUTOR_TRY(sizes);
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        if (partitions[task] == 0) continue;
        context.notify(fmt::format("stage '{}' has {} SMs to itself, and other work has {}", tasks[task].name,
                                   (*sizes)[partitions[task]], (*sizes)[0]));
    }
    return partitions;
}

/// Adds the name and the ports to `plan`.
Result<gpu::Stage*> load_stage(const Options& options, gpu::Gpu& gpu, std::size_t task, gpu::StagePlan plan) {
    using Role = gpu::PortShape::Role;
    const detail::TaskConfig& config = options.config.tasks[task];
    plan.name = config.name;
    for (const auto& [topics, role] : {std::pair{config.inputs, Role::input}, std::pair{config.outputs, Role::output},
                                       std::pair{config.device_topics, Role::internal}}) {
        for (const std::size_t index : topics) {
            plan.ports.push_back({options.config.topics[index].size, role, options.config.topics[index].alignment});
        }
    }
    std::string_view culprit = config.name;
    const auto construct = [&](gpu::Setup& setup) {
        auto code = std::make_unique<PassCode>();
        code->stages.push_back(config.make_stage(setup, options.parameters[task]));
        for (const std::size_t follower : config.followers) {
            culprit = options.config.tasks[follower].name;
            code->stages.push_back(options.config.tasks[follower].make_stage(setup, options.parameters[follower]));
        }
        culprit = config.name;
        return code;
    };
    try {
        return gpu.add_stage(std::move(plan), construct);
    } catch (const std::exception& error) {
        throw StageRefused{fmt::format("task '{}' cannot start: {}", culprit, error.what())};
    }
}

/// Where a stage runs otherwise than its file says.
void tell_caveats(const Gpus::Context& context, const detail::TaskConfig& task, const LoadedStage& loaded) {
    const std::string_view backend = name_of(loaded.gpu->backend());
    if (task.dispatch != gpu::Dispatch::launch && !loaded.gpu->traits().can_arm) {
        context.notify(fmt::format("{} cannot arm a stage, so '{}' runs as launch", backend, task.name));
    }
    const auto is_large = [](const gpu::PortShape& port) {
        return port.role != gpu::PortShape::Role::internal && port.size > gpu::detail::gate_copy_limit;
    };
    if (!loaded.gpu->traits().works_in_place && std::ranges::any_of(loaded.stage->plan().ports, is_large)) {
        context.notify(
            fmt::format("this {} device has its own memory, so the samples of '{}' are copied", backend, task.name));
    }
    if (loaded.stage->plan().dispatch != gpu::Dispatch::launch && loaded.gpu->traits().may_drive_display) {
        context.notify(
            fmt::format("warning: stage '{}' keeps this GPU busy while it waits, which can starve a display "
                        "on it; run without a desktop, or give the stage 'dispatch: launch'",
                        task.name));
    }
    if (const std::string caveat = loaded.stage->caveat(); !caveat.empty()) {
        context.notify(fmt::format("stage '{}': {}", task.name, caveat));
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
    const bool is_on_real_buses = options.replay.empty() && !options.lockstep;
    const auto only = options.backend || !is_on_real_buses ? options.backend : config.required;
    const auto backends = only ? std::span<const gpu::GpuBackend>{&*only, 1} : config.backends;
    for (const gpu::GpuBackend& backend : backends) {
        auto opened = try_backend(context, index, backend);
        if (opened) {
            gpus_.push_back(std::move(*opened));
            break;
        }
        const std::string reason =
            fmt::format("gpu '{}' cannot use {}: {}", config.name, name_of(backend), opened.error().message);
        if (&backend == &backends.back()) {
            const std::string& hint = opened.error().hint;
            return Error{reason, hint.empty() ? "choose another backend with --backend" : hint};
        }
        context.notify(is_on_real_buses ? "warning: " + reason : reason);
    }
    const gpu::Gpu& gpu = *gpus_.back();
    context.notify(fmt::format("gpu '{}' uses {}: {}", config.name, name_of(gpu.backend()), gpu.traits().name));
    for (std::size_t task = 0; task < stages_.size(); ++task) {
        if (runs_on(options.config.tasks[task], index))
            tell_caveats(context, options.config.tasks[task], stages_[task]);
    }
    return {};
}

Result<std::unique_ptr<gpu::Gpu>> Gpus::try_backend(const Context& context, std::size_t index,
                                                    gpu::GpuBackend backend) {
    const Options& options = context.options;
    auto gpu = open_gpu(context, index, backend);
    EXECUTOR_TRY(gpu);
    const auto partitions = reserve_sms(context, index, **gpu);
    EXECUTOR_TRY(partitions);
    for (std::size_t task = 0; task < options.config.tasks.size(); ++task) {
        const detail::TaskConfig& config = options.config.tasks[task];
        if (!runs_on(config, index)) continue;
        const auto stage =
            load_stage(options, **gpu, task,
                       {.dispatch = config.dispatch,
                        .in_flight = config.in_flight,
                        .priority = config.priority,
                        .partition = (*partitions)[task],
                        .host_thread = config.host_thread,
                        .on_completion = completion_waker(context, context.dataflow.workers()[config.worker].waker)});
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
    if (std::ranges::none_of(tasks, has_fallback)) return {};
    auto host = open_gpu(context, index, gpu::GpuBackend::HOST);
    EXECUTOR_TRY(host);
    fallbacks_.push_back(std::move(*host));
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        if (!has_fallback(tasks[task])) continue;
        const auto stage =
            load_stage(context.options, *fallbacks_.back(), task,
                       {.host_thread = tasks[task].fallback_thread,
                        .on_completion = completion_waker(context, context.dataflow.tasks()[task].trigger)});
        if (!stage) return Error{"a fallback cannot run on the host: " + stage.error().message, stage.error().hint};
        stages_[task].fallback = *stage;
    }
    return {};
}

Result<void> Gpus::arm() {
    for (const LoadedStage& loaded : stages_) {
        if (loaded.stage != nullptr) EXECUTOR_TRY(loaded.stage->top_up());
    }
    return {};
}

void Gpus::cancel() noexcept {
    for (const auto& gpu : gpus_) gpu->cancel();
}

Result<void> Gpus::check(const detail::SystemConfig& config) const {
    for (std::size_t task = 0; task < stages_.size(); ++task) {
        if (const auto checked = stages_[task].stage != nullptr ? stages_[task].stage->check() : Result<void>{};
            !checked) {
            return Error{
                fmt::format("stage '{}' lost its device: {}", config.tasks[task].name, checked.error().message),
                "that came to light at the stop; only a restart brings the device back"};
        }
    }
    return {};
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

executor::detail::SystemExecutors::Devices Gpus::for_api(const detail::SystemConfig& config) const {
    const auto watts_of = [&](std::string_view processor) {
        const auto entry = std::ranges::find(config.power, processor, &detail::PowerConfig::processor);
        return entry != config.power.end() ? entry->watts : 0;
    };
    executor::detail::SystemExecutors::Devices devices{.cpu_watts = watts_of("cpu")};
    for (std::size_t i = 0; i < gpus_.size(); ++i) {
        devices.gpus.push_back({{.name = std::string{config.gpus[i].name},
                                 .backend = gpus_[i]->backend(),
                                 .device_id = config.gpus[i].device,
                                 .memory_pool_size = config.gpus[i].memory_pool,
                                 .device_filter = filter_of(config.gpus[i]),
                                 .power_watts = watts_of(name_of(gpus_[i]->backend()))},
                                gpus_[i]});
    }
    for (const detail::GpuGroupConfig& group : config.gpu_groups) {
        for (const std::size_t member : group.members)
            devices.groups[std::string{group.name}].push_back(devices.gpus[member].config.name);
    }
    return devices;
}

void Gpus::fill(Stats& stats, const detail::SystemConfig& config) const {
    for (std::size_t i = 0; i < gpus_.size(); ++i) {
        stats.gpus.push_back({std::string{config.gpus[i].name}, std::string{name_of(gpus_[i]->backend())},
                              gpus_[i]->traits().name, gpus_[i]->stage_memory(), config.gpus[i].memory_pool});
    }
}

}  // namespace executor::runtime
