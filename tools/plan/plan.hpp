#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/model/model.hpp"
#include "tools/model/stage_groups.hpp"

/// How a system will run, decided once: the analysis bounds it, and the generator writes it into the tables that the
/// runtime follows. Threads: any. Realtime: unsafe.
namespace executor::plan {

struct Thread : model::Thread {
    std::string proc_name{};  ///< cut to what the kernel keeps, and unique
};

/// What steps channels and tasks: a thread, or a pool task's turns on the pool.
struct Worker : Thread {
    using Kind = runtime::detail::WorkerConfig::Kind;
    Kind kind{};
};

struct Stage {
    std::size_t starter = 0;                          ///< the worker that rings it and keeps its deadline
    std::optional<runtime::detail::Feeder> feeder{};  ///< a task on that worker that writes its trigger
    std::vector<runtime::detail::StageOnBackend> backends{};
    Thread host_thread{};  ///< plays the device on the host backend
    std::optional<Thread> fallback_thread{};
};

struct Task {
    std::size_t worker = 0;  ///< of a stage, its GPU's
    model::Pass pass{};
    std::optional<Stage> stage{};  ///< not of one that follows in another's pass
    bool is_unprompted = false;    ///< it runs on a channel, but not because of that channel's frames
    /// Among the plan's own topics.
    std::optional<std::size_t> live_topic{};
    std::optional<std::size_t> state_topic{};
};

/// A topic that no file names. It brings a task its live parameters, or a stage its state.
struct OwnTopic {
    std::size_t task = 0;
    bool is_state = false;
    std::size_t slots = 0;
};

struct Edge {
    std::optional<std::size_t> writer{};  ///< a worker
    std::size_t slots = 0;
    can::detail::Sender sender{};  ///< of a transmitted message
};

struct Route {
    can::detail::Sender sender{};  ///< its writer is the channel that receives the frame
};

/// Its tasks, edges and routes are in the order of the system's.
struct Plan {
    std::vector<Worker> workers;  ///< in the order of their kinds; the first are the channels'
    std::vector<Task> tasks;
    std::vector<Edge> edges;
    std::vector<Route> routes;
    std::vector<runtime::detail::SpinConfig> spins;
    std::vector<OwnTopic> own_topics;  ///< in the tables, they follow the edges
    std::vector<bool> follows_modes;   ///< for each worker: whether a switch wakes it
    Thread watchdog;
};

[[nodiscard]] Plan make_plan(const model::System& system);

/// The tasks, each after the writers of its triggers.
[[nodiscard]] std::vector<std::size_t> in_flow_order(const model::System& system);

/// Whether nothing has a period, is sent or is awaited in that mode.
[[nodiscard]] bool is_idle(const model::System& system, unsigned mode);

/// Whether a pass of the stage waits at a gate for its sample.
[[nodiscard]] bool is_gated(const model::Task& stage, gpu::GpuBackend backend);

/// The worker of a channel, a thread or a GPU.
[[nodiscard]] std::size_t worker_of(const model::System& system, model::RunsOn runs_on);

/// The time that the watchdog takes for one look at everything.
[[nodiscard]] Duration watchdog_cost(const model::System& system, const Plan& plan);

/// The SCHED_FIFO priority that the system must be allowed.
[[nodiscard]] int priority_limit(const model::System& system);

}  // namespace executor::plan
