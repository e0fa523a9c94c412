#include "gpu/gpu.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <executor/gpu/detail/device_gate.hpp>

#include "gpu/backends.hpp"
#include "gpu/gate_layout.hpp"
#include "src/support/backend_names.hpp"

namespace executor::gpu {
namespace {

Result<void> check_resident(const StagePlan& plan) {
    const auto refuse = [&](const std::string& why) {
        return Error{fmt::format("stage '{}' cannot be resident: {}", plan.name, why), "use `dispatch: armed`"};
    };
    if (plan.steps.empty() || plan.steps.size() > detail::max_resident_steps) {
        return refuse(fmt::format("it has {} steps, not 1 to {}", plan.steps.size(), detail::max_resident_steps));
    }
    for (const auto& step : plan.steps) {
        if (const auto* kernel = std::get_if<detail::KernelStep>(&step)) {
            const auto& size = kernel->launch.size;
            if (std::uint64_t{size[0]} * size[1] * size[2] <= 1U << 24U) continue;
            return refuse(fmt::format("'{}' has more than 2^24 items for its one block", kernel->name));
        }
        if (std::get<detail::NativeStep>(step).backend != GpuBackend::HOST) return refuse("it has native CUDA work");
    }
    return {};
}

Result<void> check_steps(const StagePlan& plan, GpuBackend backend) {
    for (const auto& step : plan.steps) {
        if (const auto* native = std::get_if<detail::NativeStep>(&step)) {
            if (native->backend == backend) continue;
            return Error{fmt::format("stage '{}' has native work for {}", plan.name, name_of(native->backend)),
                         "record native work only where Setup::backend() matches"};
        }
        const auto& kernel = std::get<detail::KernelStep>(step);
        const auto& size = kernel.launch.size;
        if (std::ranges::min(size) == 0 || size[0] > 1U << 31U || std::max(size[1], size[2]) > 65535) {
            return Error{
                fmt::format("stage '{}' launches '{}' for {} items", plan.name, kernel.name, fmt::join(size, " x ")),
                "an extent is 1 to 2^31 in x, and 1 to 65,535 in y and z"};
        }
    }
    return plan.dispatch == Dispatch::resident && !plan.is_for_a_team() ? check_resident(plan) : Result<void>{};
}

Result<void> upload_to(IDevice& device, std::uint64_t address, std::span<const std::byte> bytes) {
    const auto stream = device.create_stream();
    EXECUTOR_TRY(stream);
    EXECUTOR_TRY((*stream)->select(0));
    EXECUTOR_TRY((*stream)->begin({}));
    EXECUTOR_TRY((*stream)->copy(pointer_to(address), bytes.data(), bytes.size()));
    EXECUTOR_TRY((*stream)->end({}));
    return (*stream)->wait();
}

}  // namespace

Result<std::unique_ptr<Gpu>> Gpu::open(GpuBackend backend, const DeviceOptions& options) {
    auto device = open_device(backend, options);
    EXECUTOR_TRY(device);
    return std::make_unique<Gpu>(backend, std::move(*device), options.pool_size);
}

Gpu::Gpu(GpuBackend backend, std::unique_ptr<IDevice> device, std::size_t pool_size)
    : backend_{backend},
      device_{std::move(device)},
      traits_{device_->traits()},
      pool_{traits_.pool_address, pool_size, traits_.alignment},
      pinned_{heap_of(*device_, MemoryKind::host)} {}

Gpu::~Gpu() { cancel(); }

void Gpu::cancel() noexcept {
    for (const Stage& stage : stages_) stage.cancel();
}

bool Gpu::has_waiting_gate() const noexcept {
    return std::ranges::any_of(stages_, [](const Stage& stage) { return stage.plan().dispatch != Dispatch::launch; });
}

Result<void> Gpu::map(std::span<std::byte> pages) {
    const auto known = [&](const Mapping& mapping) { return mapping.host.data() == pages.data(); };
    if (pages.empty() || std::ranges::any_of(mappings_, known)) return {};
    const auto address = device_->map(pages);
    lacks_mapping_ = lacks_mapping_ || !address;
    EXECUTOR_TRY(address);
    mappings_.push_back({pages, *address});
    return {};
}

Result<std::byte*> Gpu::pin(std::size_t bytes) {
    const auto block = pinned_.allocate(bytes + page_size());
    EXECUTOR_TRY(block);
    auto* const start = static_cast<std::byte*>(pointer_to(round_up(block->address, page_size())));
    std::fill_n(start, bytes, std::byte{});
    return start;
}

Result<void> Gpu::pin_staging(const StagePlan& plan, std::span<std::byte*> staging) {
    for (std::size_t i = 0; i < plan.ports.size(); ++i) {
        const detail::Way way = plan.gate.ports[i].way;
        if (!lacks_mapping_ || way == detail::Way::carried || way == detail::Way::internal) continue;
        const auto room = pin(Stage::staging_buffers(plan) * Stage::staging_stride(plan.ports[i]));
        EXECUTOR_TRY(room);
        staging[i] = *room;
    }
    return {};
}

Result<Stage*> Gpu::add_stage(StagePlan wanted, const StageFactory& factory) {
    const DeviceScope scope{*device_, wanted.partition};
    auto plan = std::make_unique<StagePlan>(std::move(wanted));
    if (!traits_.can_arm) plan->dispatch = Dispatch::launch;
    const auto pass = pool_.reserve(sizeof(detail::Pass));
    EXECUTOR_TRY(pass);
    plan->gate.pass = static_cast<detail::Pass*>(pointer_to(*pass));
    const auto mailbox = pin(sizeof(detail::Mailbox));
    EXECUTOR_TRY(mailbox);
    plan->gate.mailbox = new (*mailbox) detail::Mailbox{};

    Setup setup = detail::Access::setup(pool_, backend_, [&](std::uint64_t address, std::span<const std::byte> bytes) {
        if (const Result<void> copied = upload_to(*device_, address, bytes); !copied)
            throw std::runtime_error{copied.error().message};
    });
    Stage::Parts parts{.plan = nullptr, .code = factory(setup), .queue = nullptr};
    Recorder recorder = detail::Access::recorder(setup, plan->steps, plan->gate.pass);
    parts.code->record(recorder);
    detail::Access::end_stage(recorder);
    EXECUTOR_TRY(check_steps(*plan, backend_));
    EXECUTOR_TRY(lay_out_gate(*plan, traits_, pool_));
    EXECUTOR_TRY(pin_staging(*plan, parts.staging));

    auto queue = device_->load(*plan, pool_);
    EXECUTOR_TRY(queue);
    stage_memory_ = pool_.used();
    parts.plan = std::move(plan);
    parts.queue = std::move(*queue);
    return &stages_.emplace_back(std::move(parts), mappings_);
}

}  // namespace executor::gpu
