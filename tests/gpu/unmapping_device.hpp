#pragma once

#include "gpu/backends.hpp"

namespace executor::test {

/// A real device, but for refusing to map host memory, as a driver may.
class UnmappingDevice final : public gpu::IDevice {
public:
    static Result<std::unique_ptr<gpu::IDevice>> open(gpu::GpuBackend backend, const gpu::DeviceOptions& options) {
        auto real = gpu::open_device(backend, options);
        EXECUTOR_TRY(real);
        return std::unique_ptr<gpu::IDevice>{new UnmappingDevice{std::move(*real)}};
    }

    static Result<std::unique_ptr<gpu::IDevice>> open_like_orin(gpu::GpuBackend backend,
                                                                const gpu::DeviceOptions& options) {
        auto device = open(backend, options);
        if (device) dynamic_cast<UnmappingDevice&>(**device).is_like_orin_ = true;
        return device;
    }

    Result<std::uint64_t> map(std::span<std::byte> /*pages*/) override { return Error{"this device maps nothing"}; }

    [[nodiscard]] gpu::DeviceTraits traits() const override {
        gpu::DeviceTraits traits = real_->traits();
        traits.locks_unified_memory = traits.may_drive_display = is_like_orin_;
        return traits;
    }
    [[nodiscard]] gpu::GpuDeviceInfo info() const override { return real_->info(); }
    [[nodiscard]] int enter(std::size_t partition) const noexcept override { return real_->enter(partition); }
    void leave(int previous) const noexcept override { real_->leave(previous); }
    Result<std::unique_ptr<gpu::IQueue>> load(const gpu::StagePlan& plan, gpu::detail::MemoryPool& pool) override {
        return real_->load(plan, pool);
    }
    Result<void*> allocate(gpu::MemoryKind kind, std::size_t bytes) override { return real_->allocate(kind, bytes); }
    void free(gpu::MemoryKind kind, void* memory) noexcept override { real_->free(kind, memory); }
    Result<std::unique_ptr<gpu::IStream>> create_stream() override { return real_->create_stream(); }

private:
    explicit UnmappingDevice(std::unique_ptr<gpu::IDevice> real) : real_{std::move(real)} {}

    std::unique_ptr<gpu::IDevice> real_;
    bool is_like_orin_ = false;
};

}  // namespace executor::test
