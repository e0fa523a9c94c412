#include "tools/analysis/dataflow.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/analysis/bus.hpp"

namespace executor::analysis {
namespace {

/// The time to look at every number that the networks of a task or a pass have written.
Duration nan_check_of(const model::System& system, std::size_t index) {
    std::size_t bytes = 0;
    for (const model::Task& task : system.tasks) {
        if (!task.network || (&task != &system.tasks[index] && task.leader != index)) continue;
        for (const std::size_t edge : task.outputs) bytes += system.types[system.edges[edge].type].size;
        if (task.state) bytes += system.types[*task.state].size;
    }
    return std::chrono::nanoseconds{bytes / 2};
}

// A round reads, has a position for each task and another for a stage's second half, and sends.
constexpr std::size_t position_of(std::size_t task) { return 1 + 2 * task; }
constexpr std::size_t last_position = SIZE_MAX;

}  // namespace

Dataflow::Dataflow(const model::System& checked, const plan::Plan& planned, gpu::GpuBackend backend, bool on_fallbacks)
    : Cores{checked.target}, system{checked}, plan{planned}, stages(system.tasks.size()), samples(system.edges.size()) {
    for (const plan::Worker& worker : plan.workers) {
        using enum plan::Worker::Kind;
        threads[add_thread(worker)].is_gpus = worker.kind == gpu || worker.kind == starter;
    }
    activities.resize(system.tasks.size());
    add_readings();
    add_services();
    for (const std::size_t index : plan::in_flow_order(system)) {
        add_task(index);
        if (plan.tasks[index].stage) add_stage(index, backend, on_fallbacks);
    }
    add_senders();
    // Its writer wakes the thread that sends it over DDS.
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        if (system.edges[i].publication) activities[*samples[i].making].cost += target.frame;
    }
    watching = add({"the watchdog", add_thread(plan.watchdog), plan::watchdog_cost(system, plan)});
    activities[watching].releases = Events::from(Arrivals::every(runtime::detail::watch_period(system.watchdog)));
}

Dataflow::Samples Dataflow::releases_of(std::size_t task) const {
    const model::Task& config = system.tasks[task];
    if (const auto trigger = config.only_trigger()) return samples[*trigger];
    Arrivals arrivals = Arrivals::every(config.period);
    Pause pause{config.period};
    bool is_known = true;
    for (const std::size_t edge : config.triggers()) {
        arrivals.add(samples[edge].events.arrivals);
        is_known = is_known && samples[edge].events.arrivals.is_known();
        // Any one of them bounds it, and one that is promised is the best.
        const auto rank = [&](const Pause& each) {
            return std::tuple{each.time == Duration::zero(), (config.modes & system.all_modes() & ~each.modes) != 0,
                              each.sparse.has_value(), !each.unpromised.empty(), each.time};
        };
        if (rank(samples[edge].pause) < rank(pause)) pause = samples[edge].pause;
    }
    return {Events::from(is_known ? arrivals : Arrivals{}), pause};
}

void Dataflow::follow(std::size_t activity, std::size_t cause) {
    if (activities[activity].thread == activities[cause].thread)
        activities[activity].released_at = activities[cause].position;
}

std::size_t Dataflow::add_thread(const model::Thread& thread) {
    threads.push_back({thread});
    if (target.cores == 1 && thread.priority > 0) threads.back().cpu = 0;
    return threads.size() - 1;
}

std::size_t Dataflow::add(Activity activity, std::optional<std::size_t> cause) {
    if (cause) {
        activity.causes = activities[*cause].causes;
        activity.causes.push_back(*cause);
    }
    activities.push_back(std::move(activity));
    return activities.size() - 1;
}

Duration Dataflow::switch_cost() const {
    // It wakes the threads that follow the modes, and after an idle mode the five that have dozed.
    return system.modes.empty() ? Duration::zero() : target.frame * (std::ranges::count(plan.follows_modes, true) + 5);
}

void Dataflow::add_readings() {
    const auto reading = [&](std::string name, std::size_t thread) {
        return add({std::move(name), thread, target.frame, Activity::Kind::reading});
    };
    for (std::size_t i = 0; i < system.channels.size(); ++i) {
        const model::Channel& channel = system.channels[i];
        channels.push_back({reading("frames of " + channel.name, i), reading("confirmations on " + channel.name, i)});
        Activity& confirming = activities[channels.back().confirming];
        confirming.is_used = channel.tx_depth.has_value();
        confirming.cost *= 2;  // and then it sends the next
    }
    // The many messages that release nothing share their channel's.
    std::set<std::size_t> followed;
    for (const model::Task& task : system.tasks) followed.insert(task.triggers().begin(), task.triggers().end());
    std::set<std::size_t> switching;
    for (const model::Channel& channel : system.channels) {
        for (const model::Input& input : channel.inputs) {
            if (!input.switches.empty()) followed.insert(*switching.insert(input.edge).first);
        }
    }
    for (const model::Chain& chain : system.chains) {
        if (chain.input) followed.insert(*chain.input);
    }
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        if (system.edges[i].publication) followed.insert(i);
    }
    for (const auto& spin : plan.spins) {
        followed.insert(spin.topic);
        samples[spin.topic].spinning = add({.name = "spinning for " + system.edges[spin.topic].name,
                                            .thread = *plan.edges[spin.topic].writer,
                                            .cost = spin.length + target.wake_up,  // and goes to sleep
                                            .kind = Activity::Kind::polling,
                                            .is_unprompted = true,
                                            .response = spin.length + target.wake_up});
    }
    for (const std::size_t edge : followed) {
        if (system.edges[edge].kind != model::Edge::Kind::topic)
            samples[edge].making = reading("receiving " + system.edges[edge].name, *plan.edges[edge].writer);
    }
    for (const std::size_t edge : switching) activities[*samples[edge].making].cost += switch_cost();
    for (const model::Import& import : system.imports) {
        const std::size_t thread = *plan.edges[import.edge].writer;
        threads[thread].polls = import.polls;
        // It takes one sample in a round, before the tasks.
        samples[import.edge].making = add({"receiving " + system.edges[import.edge].name, thread, target.frame});
    }
    for (const model::Route& route : system.routes)
        routes.push_back({{}, reading("receiving for " + route.name, route.from)});
}

/// Whatever a peer sends, a channel only copies its frames and wakes the services, whose thread is an ordinary one.
void Dataflow::add_services() {
    std::set<std::size_t> served;
    for (const model::Endpoint& endpoint : system.endpoints) {
        const model::Channel& channel = system.channels[endpoint.channel];
        if (!served.insert(endpoint.channel).second) continue;
        const Wire wire{channel.bitrate, channel.data_bitrate};
        const Duration shortest = channel.bitrate == 0 ? endpoint.min_gap : without_stuffing(frame_time({}, wire));
        add({.name = "requests on " + channel.name,
             .thread = endpoint.channel,
             .cost = 2 * target.frame,
             .kind = Activity::Kind::reading,
             .releases = Events::from(Arrivals::every(shortest))});
    }
    if (served.empty()) return;
    const std::size_t thread = add_thread({{"services"}});
    for (std::size_t i = 0; i < system.edges.size(); ++i) {
        const model::Edge& edge = system.edges[i];
        if (!edge.endpoint || edge.writer) continue;
        samples[i].events = Events::from(Arrivals::every(system.endpoints[*edge.endpoint].min_gap));
        samples[i].pause.time = unbounded;
        samples[i].making = add({.name = "receiving " + edge.name, .thread = thread, .is_used = false});
    }
}

void Dataflow::add_task(std::size_t index) {
    const model::Task& task = system.tasks[index];
    const plan::Task& planned = plan.tasks[index];
    const auto cause = task.only_trigger() ? samples[task.inputs[0]].making : std::nullopt;
    std::int64_t queued = 0;
    for (const std::size_t edge : task.triggers())
        queued += static_cast<std::int64_t>(system.edges[edge].depth) + (task.only_trigger() ? 0 : 2);
    add({.name = task.name,
         .thread = planned.stage ? planned.stage->starter : planned.worker,
         .cost = target.task + nan_check_of(system, index) +
                 (task.on_gpu() ? Duration::zero() : task.budget + switch_cost()),
         .position = position_of(index),
         .most_kept = 1 + std::int64_t{task.in_flight} + queued,
         .is_used = !task.leader,
         .is_unprompted = planned.is_unprompted},
        cause);
    Activity& activity = activities[index] = std::move(activities.back());
    activities.pop_back();
    if (cause) follow(index, *cause);
    // It is then done with each sample before the next can be made.
    if (activity.released_at && activities[*cause].per_round == 1) activity.most_pending = 1;
    if (!task.on_gpu() && task.budget == Duration::zero())
        activity.guess = {fmt::format("'{}' has no 'budget'", task.name), "give it the longest time that a run takes"};
    for (const std::size_t edge : planned.pass.outputs) samples[edge].making = index;
}

void Dataflow::add_stage(std::size_t index, gpu::GpuBackend wanted, bool on_fallbacks) {
    const model::Task& task = system.tasks[index];
    const plan::Task& planned = plan.tasks[index];
    const auto& listed = system.gpus[task.runs_on.index].backends;
    const gpu::GpuBackend backend = std::ranges::count(listed, wanted) > 0 ? wanted : listed[0];
    const bool is_on_fallback = on_fallbacks && planned.stage->fallback_thread;
    Stage& stage =
        stages[index].emplace(is_on_fallback ? Stage{{gpu::GpuBackend::HOST, task.fallback_budget}, false, true}
                                             : Stage{runtime::detail::on_backend(planned.stage->backends, backend),
                                                     plan::is_gated(task, backend), false, task.in_flight});
    const bool is_on_host = stage.planned.backend == gpu::GpuBackend::HOST;
    const std::size_t starter = planned.stage->starter;
    const auto part = [&](std::string name, std::size_t thread, Duration cost, std::size_t cause) {
        const std::size_t position = position_of(index) + (thread == starter ? 0 : 1);
        return add({.name = std::move(name),
                    .thread = thread,
                    .cost = cost,
                    .position = position,
                    .per_round = stage.in_flight,
                    .most_pending = stage.in_flight,
                    .most_kept = activities[index].most_kept},
                   cause);
    };
    activities[index].name = "starting " + task.name;
    activities[index].per_round = activities[index].most_pending = stage.in_flight;

    stage.spinning = part(task.name, starter, stage.planned.budget, index);
    follow(stage.spinning, index);
    activities[stage.spinning].is_used = stage.planned.starter_spins;

    stage.launching = part((stage.is_gated ? "arming " : "launching ") + task.name, planned.worker,
                           is_on_host ? target.task : target.gpu_launch, stage.spinning);
    Activity& launching = activities[stage.launching];
    launching.position = position_of(index) + 1;
    launching.is_used = !is_on_fallback;
    if (stage.is_gated) launching.per_round = ++launching.most_pending;
    if (!stage.is_gated) follow(stage.launching, index);
    std::size_t last = stage.is_gated ? stage.spinning : stage.launching;

    stage.polling = part("polling for " + task.name, planned.worker, Duration::zero(), last);
    activities[stage.polling].kind = Activity::Kind::polling;
    if (is_on_host) {
        const std::size_t thread =
            add_thread(is_on_fallback ? *planned.stage->fallback_thread : planned.stage->host_thread);
        // A gate lets it begin while the starter spins.
        stage.playing = part(task.name, thread, target.task + stage.planned.budget, stage.is_gated ? index : last);
    }
    stage.noticing = part("noticing that " + task.name + " is done", planned.worker, target.task, stage.polling);
    if (stage.playing) activities[stage.noticing].causes.push_back(*stage.playing);
    stage.publishing =
        part("publishing for " + task.name, starter, target.task + nan_check_of(system, index), stage.noticing);
    if (planned.stage->fallback_thread && !is_on_fallback) {
        stage.standing_in = part("the fallback of " + task.name, add_thread(*planned.stage->fallback_thread),
                                 target.task + task.fallback_budget, index);
        activities[*stage.standing_in].is_used = false;
    }
    if (stage.planned.budget == Duration::zero()) {
        activities[stage.playing.value_or(stage.spinning)].guess = {fmt::format("'{}' has no 'budget'", task.name),
                                                                    "give it the longest time that its device takes"};
    }
    for (const std::size_t edge : planned.pass.outputs) samples[edge].making = stage.publishing;
}

void Dataflow::add_senders() {
    const auto sending = [&](std::string name, std::size_t thread, std::optional<std::size_t> cause) {
        return add({std::move(name), thread, target.frame, Activity::Kind::sending, last_position}, cause);
    };
    const auto note_helper = [&](std::size_t channel, std::size_t thread, can::detail::Sender sender) {
        std::vector<std::size_t>& helping = channels[channel].helping;
        const auto is_there = [&](std::size_t activity) { return activities[activity].thread == thread; };
        if (sender == can::detail::Sender::writer && thread != channel && std::ranges::none_of(helping, is_there))
            helping.push_back(sending("sending on " + system.channels[channel].name, thread, std::nullopt));
    };
    for (std::size_t i = 0; i < channels.size(); ++i) {
        channels[i].repeating = sending("sending on " + system.channels[i].name, i, std::nullopt);
        for (const model::Output& output : system.channels[i].outputs) {
            const auto writing = samples[output.edge].making;
            channels[i].outputs.push_back({output.on_write && writing
                                               ? sending("sending " + system.edges[output.edge].name, i, writing)
                                               : channels[i].repeating});
            if (writing) note_helper(i, activities[*writing].thread, plan.edges[output.edge].sender);
        }
    }
    for (const model::Endpoint& endpoint : system.endpoints) {
        endpoints.push_back({sending("sending for " + endpoint.name, endpoint.channel, std::nullopt)});
        activities.back().releases = Events::from(Arrivals::every(endpoint.min_gap));
        activities.back().is_used = !endpoint.sent_ids.empty();
    }
    for (std::size_t i = 0; i < routes.size(); ++i) {
        const model::Route& route = system.routes[i];
        routes[i].sending = sending("sending for " + route.name, route.to, routes[i].reading);
        note_helper(route.to, route.from, plan.routes[i].sender);
    }
}

}  // namespace executor::analysis
