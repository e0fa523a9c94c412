#include "tools/plan/plan.hpp"

#include <algorithm>
#include <numeric>

#include "src/support/backend_names.hpp"
#include "tools/plan/senders.hpp"
#include "tools/plan/threads.hpp"

namespace executor::plan {
namespace {

using gpu::GpuBackend;
using model::RunsOn;
using model::System;

/// A stage with no more budget than this is worth spinning for.
constexpr Duration short_budget = std::chrono::microseconds{500};

/// Just below its GPU's thread, which must be able to interrupt the work that it watches.
Thread device_thread(std::string name, const model::Location& location, const model::Gpu& gpu) {
    return {{{std::move(name), location}, gpu.priority - 1, gpu.cpu}};
}

void add_workers(Plan& plan, const System& system) {
    const auto add = [&](const auto& threads, Worker::Kind kind) {
        for (const model::Thread& thread : threads) plan.workers.push_back({{thread}, kind});
    };
    add(system.channels, Worker::Kind::channel);
    add(system.threads, Worker::Kind::thread);
    add(system.gpus, Worker::Kind::gpu);
    for (const model::Task& task : system.tasks) {
        const bool is_pooled = task.runs_on.kind == RunsOn::Kind::pool;
        const std::size_t worker = is_pooled ? plan.workers.size() : worker_of(system, task.runs_on);
        if (is_pooled) plan.workers.push_back({{{{task.name, task.location}}}, Worker::Kind::pooled});
        plan.tasks.push_back({worker, pass_of(system, plan.tasks.size())});
    }
}

void find_writers(Plan& plan, const System& system) {
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        const model::Edge& edge = system.edges[i];
        if (edge.writer) {
            plan.edges[i].writer = plan.tasks[*edge.writer].worker;
        } else if (edge.kind != model::Edge::Kind::topic && edge.kind != model::Edge::Kind::transmitted) {
            plan.edges[i].writer = worker_of(system, {RunsOn::Kind::channel, edge.channel});
        }
    }
    for (const model::Import& import : system.imports)
        plan.edges[import.edge].writer = worker_of(system, {RunsOn::Kind::thread, import.thread});
}

/// The worker that commits a stage's trigger, unless that is on the pool or calls a driver.
std::optional<std::size_t> triggering_worker(const Plan& plan, const System& system, const model::Task& stage) {
    if (stage.period > Duration::zero()) return std::nullopt;
    std::optional<std::size_t> worker = plan.edges[stage.inputs[0]].writer;
    if (const auto writer = system.edges[stage.inputs[0]].writer; writer && system.tasks[*writer].on_gpu())
        worker = plan.tasks[system.tasks[*writer].leader.value_or(*writer)].stage->starter;
    if (!worker) return std::nullopt;
    const Worker::Kind kind = plan.workers[*worker].kind;
    return kind == Worker::Kind::pooled || kind == Worker::Kind::gpu ? std::nullopt : worker;
}

/// A stage is rung by the thread that writes its trigger, with no wake-up between. With no such thread, its GPU's
/// does it; but that can get stuck in a driver, so a deadline is kept by a second one, which the GPU's stages share.
std::size_t choose_starter(Plan& plan, const System& system, std::size_t index) {
    const model::Task& task = system.tasks[index];
    if (const auto worker = triggering_worker(plan, system, task)) return *worker;
    if (task.deadline == Duration::zero()) return plan.tasks[index].worker;
    model::Thread starter = system.gpus[task.runs_on.index];
    starter.name.insert(0, "start-");
    const auto found = std::ranges::find(plan.workers, starter.name, &Worker::name);
    const auto position = static_cast<std::size_t>(found - plan.workers.begin());
    if (found == plan.workers.end()) plan.workers.push_back({{starter}, Worker::Kind::starter});
    return position;
}

Stage plan_stage(Plan& plan, const System& system, std::size_t index) {
    const model::Task& task = system.tasks[index];
    const model::Gpu& gpu = system.gpus[task.runs_on.index];
    Stage stage{.starter = choose_starter(plan, system, index),
                .host_thread = device_thread("host-" + task.name, task.location, gpu)};
    if (task.fallback_budget > Duration::zero())
        stage.fallback_thread = device_thread("fallback-" + task.name, task.location, gpu);

    const auto writer = task.period == Duration::zero() ? system.edges[task.inputs[0]].writer : std::nullopt;
    // Rung ahead, it would run in a mode that it is not in, or on a network's NaN that is then withheld.
    if (writer && task.modes == model::every_mode && !system.tasks[*writer].network &&
        !system.tasks[*writer].on_gpu() && plan.tasks[*writer].worker == stage.starter) {
        const auto& outputs = system.tasks[*writer].outputs;
        stage.feeder = {*writer,
                        static_cast<std::size_t>(std::ranges::find(outputs, task.inputs[0]) - outputs.begin())};
    }
    for (const GpuBackend backend : gpu::stage_backends) {
        const Duration budget = budget_on(plan.tasks[index].pass, backend);
        const bool is_short = budget > Duration::zero() && budget <= short_budget;
        // Spinning on the core of the thread that plays the device would only keep that from running.
        const bool starves_device =
            backend == GpuBackend::HOST && gpu.cpu >= 0 && gpu.cpu == plan.workers[stage.starter].cpu;
        stage.backends.push_back({.backend = backend,
                                  .budget = budget,
                                  .starter_spins = is_gated(task, backend) && is_short &&
                                                   stage.starter != plan.tasks[index].worker && !starves_device,
                                  .gpu_thread_spins = is_short && backend == GpuBackend::CUDA});
    }
    return stage;
}

/// A GPU's thread that spins for one stage would keep the starter of another from publishing on the same core.
void limit_spinning(Plan& plan) {
    for (Task& task : plan.tasks) {
        const auto is_held_up = [&](const Task& other) {
            if (&other == &task || !other.stage || other.worker != task.worker || other.stage->starter == task.worker)
                return false;
            const Worker& gpu = plan.workers[task.worker];
            const Worker& starter = plan.workers[other.stage->starter];
            return gpu.cpu >= 0 && starter.cpu == gpu.cpu && starter.priority <= gpu.priority;
        };
        if (!task.stage || std::ranges::none_of(plan.tasks, is_held_up)) continue;
        for (auto& backend : task.stage->backends) backend.gpu_thread_spins = false;
    }
}

/// Whether each of its releases stems from the frames of that worker.
bool stems_from(const Plan& plan, const System& system, const model::Task& task, std::size_t worker) {
    std::vector<const model::Task*> causes{&task};
    for (std::size_t i = 0; i < causes.size(); ++i) {
        if (causes[i]->period > Duration::zero()) return false;
        for (const std::size_t edge : causes[i]->triggers()) {
            const auto writer = system.edges[edge].writer;
            if (!writer && plan.edges[edge].writer != worker) return false;
            if (writer && std::ranges::count(causes, &system.tasks[*writer]) == 0)
                causes.push_back(&system.tasks[*writer]);
        }
    }
    return true;
}

bool is_unprompted(const Plan& plan, const System& system, const model::Task& task) {
    return task.runs_on.kind == RunsOn::Kind::channel &&
           !stems_from(plan, system, task, worker_of(system, task.runs_on));
}

void find_mode_followers(Plan& plan, const System& system) {
    plan.follows_modes.resize(plan.workers.size());
    const auto note = [&](model::ModeSet modes, std::size_t worker) {
        if (modes != model::every_mode) plan.follows_modes[worker] = true;
    };
    for (std::size_t i = 0; i < system.channels.size(); ++i) {
        for (const model::Input& input : system.channels[i].inputs) note(input.timeout_modes, i);
        for (const model::Output& output : system.channels[i].outputs) note(output.modes, i);
    }
    for (std::size_t i = 0; i < system.tasks.size(); ++i)
        note(system.tasks[i].modes, plan.tasks[i].stage ? plan.tasks[i].stage->starter : plan.tasks[i].worker);
}

void add_own_topics(Plan& plan, const System& system) {
    namespace sizing = ipc::detail;
    for (std::size_t i = 0; i < system.tasks.size(); ++i) {
        const model::Task& task = system.tasks[i];
        const std::size_t for_stage =
            task.on_gpu() ? sizing::slots_for_stage(system.tasks[task.leader.value_or(i)].in_flight) : 0;
        const auto add = [&](bool is_state) {
            plan.own_topics.push_back(
                {i, is_state, sizing::slots_for_writer + sizing::slots_for_reader(1) + (is_state ? 2 : 1) * for_stage});
            return plan.own_topics.size() - 1;
        };
        if (task.has_live_parameter()) plan.tasks[i].live_topic = add(false);
        if (task.state) plan.tasks[i].state_topic = add(true);
    }
}

std::size_t slots_without_tasks(const model::Edge& edge) {
    std::size_t slots = ipc::detail::slots_for_writer;
    for (const std::size_t depth : edge.service_queues) slots += ipc::detail::slots_for_reader(depth);
    if (edge.subscription) slots += dds::detail::lent_slots;
    if (edge.kind == model::Edge::Kind::transmitted || edge.stored_every > Duration::zero())
        slots += ipc::detail::slots_for_reader(edge.burst > 0 ? edge.depth : 1);
    return slots;
}

/// So many that the writer finds a free one, whatever the readers hold.
void count_slots(Plan& plan, const System& system) {
    namespace sizing = ipc::detail;
    for (std::size_t i = 0; i < system.edges.size(); ++i) plan.edges[i].slots = slots_without_tasks(system.edges[i]);
    for (std::size_t i = 0; i < system.tasks.size(); ++i) {
        const model::Task& task = system.tasks[i];
        const model::Pass& pass = plan.tasks[i].pass;
        const std::size_t for_stage = task.on_gpu() ? sizing::slots_for_stage(task.in_flight) : 0;
        for (const std::size_t edge : pass.outputs) plan.edges[edge].slots += for_stage;
        for (std::size_t port = 0; port < pass.inputs.size(); ++port) {
            const std::size_t edge = pass.inputs[port];
            const std::size_t history = task.on_gpu() ? 0 : task.readings[port].history;
            const bool triggers = port < task.trigger_count;
            // Of several triggers, the next sample of each is taken ahead, to find the oldest.
            const std::size_t ahead = triggers && !task.only_trigger() ? 1 : 0;
            const std::size_t queue = triggers ? system.edges[edge].depth : std::max<std::size_t>(history, 1);
            plan.edges[edge].slots += for_stage + sizing::slots_for_reader(queue) + history + ahead;
        }
    }
}

/// Above every worker, as far as there is room, so that one that spins cannot hold it up.
Thread plan_watchdog(const Plan& plan) {
    int highest = 0;
    for (const Worker& worker : plan.workers) highest = std::max(highest, worker.priority);
    return {{{"watchdog"}, highest == 0 ? 0 : std::min(highest + 1, 99)}};
}

}  // namespace

Plan make_plan(const System& system) {
    Plan plan;
    plan.edges.resize(system.edges.size());
    add_workers(plan, system);
    find_writers(plan, system);
    for (const std::size_t task : in_flow_order(system)) {
        if (system.tasks[task].on_gpu() && !system.tasks[task].leader)
            plan.tasks[task].stage = plan_stage(plan, system, task);
    }
    for (std::size_t i = 0; i < system.tasks.size(); ++i)
        plan.tasks[i].is_unprompted = is_unprompted(plan, system, system.tasks[i]);
    limit_spinning(plan);
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        const model::Edge& edge = system.edges[i];
        if (edge.spin > Duration::zero()) plan.spins.push_back({i, edge.spin, edge.messages.size() > 1});
    }
    choose_senders(plan, system);
    count_slots(plan, system);
    add_own_topics(plan, system);
    find_mode_followers(plan, system);
    plan.watchdog = plan_watchdog(plan);
    name_threads(plan);
    return plan;
}

std::vector<std::size_t> in_flow_order(const System& system) {
    std::vector<std::size_t> depths(system.tasks.size());
    for (bool has_grown = true; std::exchange(has_grown, false);) {
        for (std::size_t i = 0; i < depths.size(); ++i) {
            for (const std::size_t edge : system.tasks[i].triggers()) {
                const auto writer = system.edges[edge].writer;
                if (!writer || depths[i] > depths[*writer]) continue;
                depths[i] = depths[*writer] + 1;
                has_grown = true;
            }
        }
    }
    std::vector<std::size_t> order(depths.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t task) { return depths[task]; });
    return order;
}

bool is_idle(const System& system, unsigned mode) {
    const auto is_in_it = [&](const auto& item) { return model::has_mode(item.modes, mode); };
    const auto is_awaited = [&](const model::Input& input) {
        return input.timeout > Duration::zero() && model::has_mode(input.timeout_modes, mode);
    };
    const auto is_busy = [&](const model::Channel& channel) {
        return std::ranges::any_of(channel.outputs, is_in_it) || std::ranges::any_of(channel.inputs, is_awaited);
    };
    const auto has_period = [&](const model::Task& task) { return task.period > Duration::zero() && is_in_it(task); };
    return std::ranges::none_of(system.tasks, has_period) && std::ranges::none_of(system.routes, is_in_it) &&
           std::ranges::none_of(system.channels, is_busy);
}

bool is_gated(const model::Task& stage, GpuBackend backend) {
    return stage.dispatch != gpu::detail::Dispatch::launch && backend != GpuBackend::OPENCL;
}

std::size_t worker_of(const System& system, RunsOn runs_on) {
    const std::size_t channels = runs_on.kind == RunsOn::Kind::channel ? 0 : system.channels.size();
    const std::size_t threads = runs_on.kind == RunsOn::Kind::gpu ? system.threads.size() : 0;
    return channels + threads + runs_on.index;
}

Duration watchdog_cost(const System& system, const Plan& plan) {
    // It reads a counter of each.
    return system.target.frame + system.target.task * (1 + std::ssize(plan.workers) / 8 + std::ssize(plan.tasks) / 32);
}

int priority_limit(const System& system) { return std::max(make_plan(system).watchdog.priority, 1); }

}  // namespace executor::plan
