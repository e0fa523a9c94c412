#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <executor/gpu/stage.hpp>

#include "gpu/device.hpp"

namespace executor::gpu {

/// Host memory, and where a device sees it.
struct Mapping {
    std::span<std::byte> host;
    std::uint64_t device = 0;
};

/// The host's end of one stage's mailbox. One sample is in flight at a time.
class Stage {
public:
    Stage(std::unique_ptr<const StagePlan> plan, std::unique_ptr<detail::IStageCode> code,
          std::unique_ptr<IQueue> queue, const std::vector<Mapping>& mappings) noexcept
        : plan_{std::move(plan)}, code_{std::move(code)}, queue_{std::move(queue)}, mappings_{mappings} {}

    /// Starts a sample: a payload for each port, in mapped memory. Returns false if no pass was waiting for it, and
    /// the GPU's thread must call top_up(). Threads: one at a time, once done(). Realtime: safe; calls no driver.
    [[nodiscard]] bool ring(std::span<const std::byte* const> payloads) noexcept;

    /// Whether the last sample is finished and its outputs are visible. Threads: any. Realtime: safe.
    [[nodiscard]] bool done() const noexcept;

    /// Keeps two passes armed, or launches the one that was rung for. Threads: the GPU's. Realtime: calls the driver.
    Result<void> top_up();

    /// Fails if the device is lost. Threads: the GPU's. Realtime: calls the driver.
    Result<void> check() { return queue_->check(); }

    /// Releases every gate, empty, from now on. Threads: any. Realtime: safe.
    void cancel() noexcept;

    /// Whether the device has nothing left of this stage, or never will finish it. Threads: the GPU's.
    [[nodiscard]] bool is_drained() { return passes_queued() == 0 || !check(); }

    [[nodiscard]] bool is_armed() const noexcept { return plan_->armed; }

private:
    [[nodiscard]] std::uint32_t passes_queued() const noexcept;
    [[nodiscard]] std::uint64_t device_address(const std::byte* payload) const noexcept;

    std::unique_ptr<const StagePlan> plan_;
    std::unique_ptr<detail::IStageCode> code_;
    std::unique_ptr<IQueue> queue_;
    const std::vector<Mapping>& mappings_;
    std::atomic<std::uint32_t> rung_{0};
    std::atomic<std::uint32_t> enqueued_{0};
};

}  // namespace executor::gpu
