#pragma once

#include <optional>
#include <set>
#include <vector>

#include "tools/analysis/cores.hpp"
#include "tools/plan/plan.hpp"

namespace executor::analysis {

/// The longest time between two samples.
struct Pause {
    Duration time{};
    std::set<std::size_t> unpromised{};        ///< the tasks on the way that do not say whether they always write
    std::optional<std::size_t> sparse{};       ///< one that says it does not
    model::ModeSet modes = model::every_mode;  ///< in which all those tasks run
};

/// The work of a plan: what each thread and device does, and what that costs, with one backend for each GPU. What is
/// named after a doing is an index of `activities`. Threads: one at a time. Realtime: unsafe.
struct Dataflow : Cores {
    struct Samples {
        Events events{};
        Pause pause{};
        std::optional<std::size_t> making{};
        std::optional<std::size_t> spinning{};  ///< for an input
    };
    /// Of an output, a route or an endpoint.
    struct Sender {
        std::size_t sending = 0;
        Duration held{};  ///< how long a frame can wait for the end of the `min_gap` after the one before
    };
    struct Channel {
        std::size_t reading = 0;  ///< the frames that have no activity of their own
        std::size_t confirming = 0;
        std::size_t repeating = 0;           ///< sending what no write has caused
        std::vector<std::size_t> helping{};  ///< the other threads that send on it
        std::vector<Sender> outputs{};
    };
    struct Route : Sender {
        std::size_t reading = 0;
    };
    struct Stage {
        runtime::detail::StageOnBackend planned{};
        bool is_gated = false;
        bool is_on_fallback = false;  ///< its device is lost
        std::uint32_t in_flight = 1;
        std::size_t spinning = 0;
        std::size_t launching = 0;
        std::optional<std::size_t> playing{};  ///< the device, on the host
        std::size_t polling = 0;
        std::size_t noticing = 0;
        std::size_t publishing = 0;
        std::optional<std::size_t> standing_in{};  ///< for a GPU that was too slow

        // Each of these changes only for the worse.
        bool is_armed = is_gated;                 ///< each sample finds a pass waiting
        bool is_awaited = planned.starter_spins;  ///< each result comes while the starter spins
        bool can_time_out = false;                ///< at its gate
        Duration queued{};                        ///< behind those in flight
        Arrivals on_device{};
        Duration device_response{};
    };

    /// A GPU that does not list `backend` has its first. With `on_fallbacks`, each stage that has one has lost its
    /// device. The first two must outlive this.
    Dataflow(const model::System& checked, const plan::Plan& planned, gpu::GpuBackend backend, bool on_fallbacks);

    /// Of a task's trigger or period.
    [[nodiscard]] Samples releases_of(std::size_t task) const;
    /// Has `activity` follow `cause` with no wake-up, if they are on one thread.
    void follow(std::size_t activity, std::size_t cause);

    const model::System& system;
    const plan::Plan& plan;
    // The first threads are the plan's workers, and the first activities the tasks', or the starts of stages.
    std::vector<Channel> channels;
    std::vector<Route> routes;
    std::vector<Sender> endpoints;
    std::vector<std::optional<Stage>> stages;  ///< for each task
    std::vector<Samples> samples;              ///< for each edge
    std::size_t watching = 0;

private:
    std::size_t add_thread(const model::Thread& thread);
    /// Its causes are `cause`, and the causes of that.
    std::size_t add(Activity activity, std::optional<std::size_t> cause = std::nullopt);
    /// What a switch of the mode takes of the thread that causes it.
    [[nodiscard]] Duration switch_cost() const;
    void add_readings();
    void add_services();
    void add_task(std::size_t index);
    void add_stage(std::size_t index, gpu::GpuBackend wanted, bool on_fallbacks);
    void add_senders();
};

}  // namespace executor::analysis
