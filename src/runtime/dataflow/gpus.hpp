#pragma once

#include <memory>
#include <span>
#include <vector>

#include "gpu/gpu.hpp"
#include "src/facade/system_executors.hpp"
#include "src/runtime/dataflow/dataflow.hpp"
#include "src/runtime/schedule/scheduler.hpp"

namespace executor::runtime {

using OpenDevice = std::function<Result<std::unique_ptr<gpu::IDevice>>(gpu::GpuBackend, const gpu::DeviceOptions&)>;

/// A system's GPUs, each on the first of its backends that takes all its stages.
/// Threads: the one that runs the system. Realtime: unsafe.
class Gpus {
public:
    struct Context {
        const Options& options;
        Dataflow& dataflow;
        IScheduler& scheduler;
        const IWorkTiming& timing;
        const OpenDevice& open_device;
        std::span<const std::span<std::byte>> segments;  ///< where the topics' chunks are; empty without iceoryx
        const Notify& notify;
    };

    Gpus() = default;
    Gpus(const Gpus&) = delete;
    Gpus& operator=(const Gpus&) = delete;
    ~Gpus();

    Result<void> open(const Context& context);

    /// Puts the first gates up, so that the first sample finds one.
    Result<void> arm();
    /// Releases every gate for good.
    void cancel() noexcept;
    /// Once the workers have stopped: cancels, and gives the devices a second to finish. If that fails, nothing that
    /// they may still touch can be freed, and the process must end without destroying this object.
    [[nodiscard]] Result<void> drain(const detail::SystemConfig& config);
    /// After that: fails if a device was lost in its last passes.
    [[nodiscard]] Result<void> check(const detail::SystemConfig& config) const;
    [[nodiscard]] executor::detail::SystemExecutors::Devices for_api(const detail::SystemConfig& config) const;

    [[nodiscard]] std::span<const LoadedStage> stages() const noexcept { return stages_; }
    void fill(Stats& stats, const detail::SystemConfig& config) const;

private:
    Result<void> choose_backend(const Context& context, std::size_t index);
    Result<std::unique_ptr<gpu::Gpu>> try_backend(const Context& context, std::size_t index, gpu::GpuBackend backend);
    Result<void> open_fallbacks(const Context& context, std::size_t index);

    std::vector<std::shared_ptr<gpu::Gpu>> gpus_;
    std::vector<std::unique_ptr<gpu::Gpu>> fallbacks_;
    std::vector<LoadedStage> stages_;  // for each task
};

}  // namespace executor::runtime
