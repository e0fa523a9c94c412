#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/analysis/cores.hpp"
#include "tools/analysis/traffic.hpp"

namespace executor::analysis {

/// A stretch of a sample's way.
struct Step {
    std::string what;
    Duration cost{};                      ///< its own share of the time
    Duration time{};                      ///< with all waiting
    std::optional<std::size_t> thread{};  ///< that is busy throughout, up to the next step on it
    std::string gap{};                    ///< why it could not be analysed
};

/// A system as the run time lays it out on threads, devices and buses, with one backend for each GPU. A step's
/// response is jitter to the next, so they are computed in rounds until none grows.
/// Threads: one at a time. Realtime: unsafe.
class Dataflow {
public:
    /// A GPU that does not list `backend` has its first. `system` and `traffic` must outlive this.
    Dataflow(const model::System& system, Traffic& traffic, gpu::GpuBackend backend);

    /// From the last frame of a received message or scan, or from an outside publisher, to the sample.
    [[nodiscard]] Step receiving(std::size_t edge) const;
    /// From a task's release to its outputs.
    [[nodiscard]] std::vector<Step> running(std::size_t index) const;
    /// From a frame falling due to the channel's handing it over.
    [[nodiscard]] Step sending(std::size_t channel) const;

    [[nodiscard]] const Arrivals& samples_of(std::size_t edge) const { return edges_[edge]; }
    [[nodiscard]] const Arrivals& releases_of(std::size_t task) const { return activities_[task].arrivals; }
    [[nodiscard]] const std::vector<Thread>& threads() const noexcept { return threads_; }
    /// The share of its device's time.
    [[nodiscard]] double device_share(std::size_t task) const;
    /// The thread that waits in place for this stage, if that keeps the GPU's thread from arming it again.
    [[nodiscard]] const Thread* starver_of(std::size_t task) const;

private:
    struct Stage {
        gpu::GpuBackend backend{};
        Duration budget{};
        bool is_gated = false;
        bool is_awaited = false;
        std::size_t serving = 0;               ///< the activity of the GPU's thread
        std::optional<std::size_t> on_host{};  ///< that of the thread that plays the device
        Arrivals on_device{};
        Duration device_response{};
    };

    std::size_t add_thread(const model::Thread& thread, bool polls = false);
    std::size_t add_activity(std::size_t thread, Duration cost);
    [[nodiscard]] std::size_t thread_of(runtime::detail::Place place) const;
    std::size_t starter_of(std::size_t task);
    void add_task(std::size_t index, gpu::GpuBackend backend);

    void propagate();
    void propagate_from_buses();
    void propagate_through(std::size_t index);
    void propagate_to_buses();
    [[nodiscard]] Arrivals frames_of(const Sender& sender) const;
    bool analyse_devices();

    [[nodiscard]] Step step_of(std::size_t index, std::string what) const;
    [[nodiscard]] bool is_armed_in_time(std::size_t task) const;

    const model::System& system_;
    Traffic& traffic_;
    std::vector<Thread> threads_;       // the channels', the plain ones, the GPUs', the pool, and then the rest
    std::vector<Activity> activities_;  // the tasks', two for each channel, the imports', and then the rest
    std::vector<std::optional<Stage>> stages_;
    std::vector<Arrivals> edges_;
    std::vector<std::size_t> order_;  // of the tasks, each after the writer of its trigger
};

[[nodiscard]] Duration total_of(const std::vector<Step>& steps);

}  // namespace executor::analysis
