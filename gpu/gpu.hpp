#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "gpu/stage.hpp"
#include "src/core/memory.hpp"

namespace executor::gpu {

using StageFactory = std::function<std::unique_ptr<detail::IStageCode>(Setup&)>;

/// One device with its memory pool and its stages. Threads: set-up. Realtime: unsafe.
class Gpu {
public:
    [[nodiscard]] static Result<std::unique_ptr<Gpu>> open(GpuBackend backend, const DeviceOptions& options);
    /// `pool_size` is the one that the device was opened with.
    Gpu(GpuBackend backend, std::unique_ptr<IDevice> device, std::size_t pool_size);
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;
    ~Gpu();

    /// Lets stages work in place on these pages, which must outlive this object. If it fails, the stages that are added
    /// afterwards copy such samples through pinned staging.
    Result<void> map(std::span<std::byte> pages);

    /// Constructs and records the user's stage, and loads it. `wanted` needs all but its steps and gate; a
    /// backend that cannot arm launches instead. Add every stage before the first is topped up, because loading
    /// would wait for that gate. What the user's code throws passes through.
    [[nodiscard]] Result<Stage*> add_stage(StagePlan wanted, const StageFactory& factory);

    /// Releases the gates. With several GPUs, cancel them all before any goes: freeing waits for every gate.
    void cancel() noexcept;

    /// Whether some kernel is always running, to wait for a stage's samples. Threads: any, after set-up.
    [[nodiscard]] bool has_waiting_gate() const noexcept;
    [[nodiscard]] GpuBackend backend() const noexcept { return backend_; }
    [[nodiscard]] const DeviceTraits& traits() const noexcept { return traits_; }
    [[nodiscard]] IDevice& device() const noexcept { return *device_; }
    /// Once the stages are added, it may pass to an executor.
    [[nodiscard]] detail::MemoryPool& pool() noexcept { return pool_; }
    /// What the stages have taken from the pool.
    [[nodiscard]] std::size_t stage_memory() const noexcept { return stage_memory_; }

private:
    /// Zeroed pages that the device reaches at the same address.
    Result<std::byte*> pin(std::size_t bytes);
    Result<void> pin_staging(const StagePlan& plan, std::span<std::byte*> staging);

    GpuBackend backend_;
    std::unique_ptr<IDevice> device_;
    DeviceTraits traits_;
    detail::MemoryPool pool_;
    DirectHeap pinned_;
    bool lacks_mapping_ = false;
    std::size_t stage_memory_ = 0;
    std::vector<Mapping> mappings_;
    std::deque<Stage> stages_;
};

}  // namespace executor::gpu
