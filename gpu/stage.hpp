#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include <executor/gpu/stage.hpp>

#include "gpu/device.hpp"
#include "src/monitor/counter.hpp"

namespace executor::gpu {

/// Host memory, and where a device sees it.
struct Mapping {
    std::span<std::byte> host;
    std::uint64_t device = 0;
};

/// The host's end of one stage's mailbox. The device serves the samples in order.
class Stage {
public:
    /// One for each input and output.
    using Payloads = std::span<std::byte* const>;

    struct Ticket {
        std::uint32_t sequence = 0;
        bool awaited = false;  ///< if not, no pass was waiting for it, and the GPU's thread must call top_up()
    };

    struct Parts {
        std::unique_ptr<const StagePlan> plan;
        std::unique_ptr<detail::IStageCode> code;
        std::unique_ptr<IQueue> queue;
        /// For each port that may be outside the mappings: pinned room for staging_buffers() samples.
        std::array<std::byte*, detail::max_ports> staging{};
    };

    [[nodiscard]] static std::size_t staging_buffers(const StagePlan& plan) noexcept;
    [[nodiscard]] static std::size_t staging_stride(const PortShape& port) noexcept;

    Stage(Parts parts, const std::vector<Mapping>& mappings) noexcept
        : gate_{parts.plan->gate}, parts_{std::move(parts)}, mappings_{mappings} {}

    /// Starts a sample. With it, at most the plan's `in_flight` may be neither collected nor done and given up.
    /// Threads: one at a time. Realtime: safe; calls no driver.
    [[nodiscard]] Ticket ring(Payloads payloads) noexcept;

    /// Whether that sample is finished. Threads: any. Realtime: safe.
    [[nodiscard]] bool done(std::uint32_t sequence) const noexcept;

    /// Once it is done: brings the outputs that were not written in place. Threads: as ring(). Realtime: safe.
    void collect(std::uint32_t sequence, Payloads payloads) const noexcept;

    /// Whether every sample so far is finished. Threads: any. Realtime: safe.
    [[nodiscard]] bool is_idle() const noexcept;

    /// Prefetches what ring() writes. Threads: as ring(). Realtime: safe.
    void warm_up() const noexcept;
    /// And what collect() writes. What the device writes itself would only have to be taken from the cache again.
    void warm_up(Payloads payloads) const noexcept;

    /// Keeps passes waiting, or launches those that were rung for. Threads: the GPU's. Realtime: calls the driver.
    Result<void> top_up();

    /// Fails if the device is lost. Threads: the GPU's. Realtime: calls the driver.
    Result<void> check() const { return parts_.queue->check(); }

    /// Releases every gate, empty, from now on. Threads: any. Realtime: safe.
    void cancel() const noexcept;

    /// Whether the device has nothing left of this stage, or never will finish it. Threads: the GPU's.
    [[nodiscard]] bool is_drained() const { return progress().passes_queued == 0 || !check(); }

    [[nodiscard]] const StagePlan& plan() const noexcept { return *parts_.plan; }
    [[nodiscard]] Dispatch dispatch() const noexcept { return dispatch_; }
    [[nodiscard]] std::string caveat() const { return parts_.queue->caveat(); }
    /// Samples of which a port went through staging. Threads: any.
    [[nodiscard]] std::uint64_t staged() const noexcept { return staged_.value(); }

private:
    struct Progress {
        std::uint32_t served;
        std::uint32_t passes_queued;
    };

    [[nodiscard]] Progress progress() const noexcept;
    /// 0 if it is in no mapping.
    [[nodiscard]] std::uint64_t device_address(const std::byte* payload) const noexcept;
    [[nodiscard]] std::byte* staging_buffer(std::size_t port, std::uint32_t sequence) const noexcept;

    std::atomic<std::uint32_t> rung_{0};
    std::atomic<std::uint32_t> enqueued_{0};
    detail::Gate gate_;  // a copy, to keep a sample on few pages
    Parts parts_;
    Dispatch dispatch_ = parts_.plan->dispatch;
    bool device_sleeps_ = parts_.queue->sleeps();
    const std::vector<Mapping>& mappings_;
    monitor::Counter staged_;
};

}  // namespace executor::gpu
