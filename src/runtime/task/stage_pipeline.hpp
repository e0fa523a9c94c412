#pragma once

#include <optional>
#include <vector>

#include "src/runtime/task/work_timing.hpp"

namespace executor::runtime {

/// The samples of a GPU stage from release to result: where each runs, and what leaves when. Results leave in the order
/// of their samples, exactly one for each, and no valid one after its deadline. It calls no driver in real time.
/// Threads: one at a time, unless noted. Realtime: safe, but for the constructor, health() and stats().
class StagePipeline {
public:
    /// What is worth waiting for on the GPU.
    struct Wait {
        std::uint32_t sequence = 0;
        Time since{};
        Time spin_until{};  ///< its budget ends, or it is given up; long past if no pass was waiting for it
    };

    /// `fallback`, if any, is on the host.
    StagePipeline(TaskPorts& ports, gpu::Stage& stage, gpu::Stage* fallback, const Clock& clock,
                  const IWorkTiming& timing);

    /// If the stage is idle, rings for a sample that is about to be committed, and must then be launched.
    [[nodiscard]] bool ring_ahead(std::byte* payload) noexcept;
    /// Gives the GPU every sample that is due and has room.
    void launch(Time now) noexcept;
    /// Lets the oldest samples' results leave, as far as they are decided. Returns whether any did.
    bool publish_finished(Time now) noexcept;

    /// When either is next needed, unless a sample comes or a device finishes.
    [[nodiscard]] Time due() noexcept;
    [[nodiscard]] std::optional<Wait> wait() const noexcept;
    /// Whether the GPU has been rung since the last call.
    [[nodiscard]] bool take_rung() noexcept { return std::exchange(rung_, false); }

    [[nodiscard]] StageDevice& gpu() noexcept { return gpu_; }
    /// Threads: any.
    void warm_up() const noexcept;
    /// While there is a sample in flight.
    void warm_up_outputs() noexcept {
        ports_.warm_up_outputs(samples_[oldest_].run, 0);
        gpu_.warm_up_outputs(samples_[oldest_].run);
    }

    /// Fails if the device is lost, or has been silent for long. Threads: any.
    [[nodiscard]] Result<void> health() const;
    /// Threads: any.
    [[nodiscard]] TaskStats stats() const;

private:
    using Outcome = TaskPorts::Outcome;
    enum class Device : std::uint8_t { none, gpu, fallback };

    struct Sample {
        Run run;
        Device device = Device::none;
        bool was_on_gpu = false;
        gpu::Stage::Ticket ticket{};
        Time deadline = never;
        Time gpu_deadline = never;  // earlier, to leave the fallback its time
        Time expected{};            // by the budget, after those ahead of it
        Time held_until{};  // by virtual time or an injected fault, whatever the device says; Time{} once it is not
    };

    [[nodiscard]] Sample& at(std::size_t position) noexcept;
    [[nodiscard]] bool has_room() noexcept;
    bool try_gpu(Sample& sample, Time now) noexcept;
    std::optional<Outcome> decide(Sample& sample, Time& now) noexcept;
    std::optional<Outcome> choose_device(Sample& sample, Time now) noexcept;
    std::optional<Outcome> watch_fallback(Sample& sample, Time& now) noexcept;

    TaskPorts& ports_;
    const Clock& clock_;
    const IWorkTiming& timing_;
    std::vector<Sample> samples_;  // a ring
    std::size_t oldest_ = 0;
    std::size_t count_ = 0;
    Time last_expected_{};
    Time gpu_held_until_{};  // by a held sample that was abandoned
    bool rung_ = false;
    std::optional<gpu::Stage::Ticket> ahead_;
    StageDevice gpu_;
    std::optional<StageDevice> fallback_;
    monitor::Counter unarmed_;
    monitor::Counter abandoned_;
    monitor::Counter fallbacks_;
};

}  // namespace executor::runtime
