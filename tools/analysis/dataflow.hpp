#pragma once

#include <optional>
#include <vector>

#include "tools/analysis/cores.hpp"
#include "tools/plan/plan.hpp"

namespace executor::analysis {

/// The work of a plan: what each thread and device does, and what that costs, with one backend for each GPU.
/// Threads: one at a time. Realtime: unsafe.
struct Dataflow {
    /// Indices of `activities`.
    struct Channel {
        std::size_t reading = 0;
        std::size_t sending = 0;
    };
    struct Stage {
        runtime::detail::StageOnBackend planned{};
        bool is_gated = false;
        std::size_t serving = 0;               ///< the activity of the GPU's thread
        std::optional<std::size_t> on_host{};  ///< that of the thread that plays the device
        Arrivals on_device{};
        Duration device_response{};
    };

    /// A GPU that does not list `backend` has its first. `checked` must outlive this.
    Dataflow(const model::System& checked, const plan::Plan& plan, gpu::GpuBackend backend);

    [[nodiscard]] const Arrivals& releases_of(std::size_t task) const { return activities[task].arrivals; }

    const model::System& system;
    std::vector<Thread> threads;       ///< the plan's workers, and then those that play devices
    std::vector<Activity> activities;  ///< one for each task, and then the rest
    std::vector<Channel> channels;
    std::vector<std::size_t> imports;          ///< the activity of each
    std::vector<std::optional<Stage>> stages;  ///< for each task
    std::vector<Arrivals> samples;             ///< for each edge

private:
    void add_thread(const model::Thread& thread, bool is_pooled);
    std::size_t add_activity(std::size_t thread, Duration cost);
    void add_stage(std::size_t index, const plan::Task& planned, gpu::GpuBackend wanted);
};

}  // namespace executor::analysis
