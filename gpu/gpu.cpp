#include "gpu/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "gpu/backends.hpp"
#include "src/core/backend_names.hpp"

namespace executor::gpu {
namespace {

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
    return {};
}

}  // namespace

std::uint64_t Setup::allocate(std::size_t count, std::size_t size) {
    const auto address = pool_->reserve(count, size);
    if (!address) throw std::length_error{address.error().message + "; " + address.error().hint};
    return *address;
}

Result<std::unique_ptr<Gpu>> Gpu::open(GpuBackend backend, const DeviceOptions& options) {
    auto device = open_device(backend, options);
    EXECUTOR_TRY(device);
    return std::unique_ptr<Gpu>{new Gpu{backend, std::move(*device), options.pool_size}};
}

Gpu::~Gpu() { cancel(); }

void Gpu::cancel() noexcept {
    for (Stage& stage : stages_) stage.cancel();
}

Result<void> Gpu::map(std::span<std::byte> pages) {
    const auto known = [&](const Mapping& mapping) { return mapping.host.data() == pages.data(); };
    if (pages.empty() || std::ranges::any_of(mappings_, known)) return {};
    const auto address = device_->map(pages);
    EXECUTOR_TRY(address);
    mappings_.push_back({pages, *address});
    return {};
}

Result<Stage*> Gpu::add_stage(StagePlan plan, const StageFactory& factory) {
    const DeviceScope scope{*device_};
    const auto pass = pool_.reserve(sizeof(detail::Pass));
    EXECUTOR_TRY(pass);
    plan.pass = static_cast<detail::Pass*>(address_in(*pass));
    plan.mailbox = new (mailboxes_.emplace_back(sizeof(Mailbox)).data()) Mailbox{};
    plan.armed = plan.armed && traits_.can_arm;

    Setup setup = detail::Access::setup(pool_, backend_);
    auto code = factory(setup);
    auto recorded = std::make_unique<StagePlan>(std::move(plan));
    Recorder recorder = detail::Access::recorder(recorded->steps, recorded->pass);
    code->record(recorder);
    EXECUTOR_TRY(check_steps(*recorded, backend_));

    auto queue = device_->load(*recorded, pool_);
    EXECUTOR_TRY(queue);
    stage_memory_ = pool_.used();
    return &stages_.emplace_back(std::move(recorded), std::move(code), std::move(*queue), mappings_);
}

}  // namespace executor::gpu
