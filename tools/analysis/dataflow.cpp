#include "tools/analysis/dataflow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tools/model/stage_groups.hpp"

namespace executor::analysis {
namespace {

using namespace std::chrono_literals;
using gpu::GpuBackend;
using gpu::detail::Dispatch;
using Kind = runtime::detail::Place::Kind;

std::optional<std::size_t> upstream_of(const model::System& system, std::size_t index) {
    const model::Task& task = system.tasks[index];
    return task.period == 0ns ? system.edges[task.inputs[0]].writer : std::nullopt;
}

std::vector<std::size_t> in_flow_order(const model::System& system) {
    std::vector<std::size_t> depths(system.tasks.size());
    for (std::size_t i = 0; i < depths.size(); ++i) {
        for (auto task = upstream_of(system, i); task; task = upstream_of(system, *task)) ++depths[i];
    }
    std::vector<std::size_t> order(depths.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t task) { return depths[task]; });
    return order;
}

}  // namespace

Duration total_of(const std::vector<Step>& steps) {
    Duration total{};
    for (const Step& step : steps) total = plus(total, step.time);
    return total;
}

Dataflow::Dataflow(const model::System& system, Traffic& traffic, GpuBackend backend)
    : system_{system},
      traffic_{traffic},
      activities_(system.tasks.size()),
      stages_(system.tasks.size()),
      edges_(system.edges.size()),
      order_{in_flow_order(system)} {
    for (const model::Channel& channel : system.channels) {
        const std::size_t thread = add_thread(channel);
        activities_[add_activity(thread, system.target.frame)].reads_a_bus = true;
        add_activity(thread, system.target.frame * (channel.tx_depth ? 2 : 1));  // it also reads each confirmation
    }
    for (const model::Thread& thread : system.threads) add_thread(thread);
    for (const model::Gpu& gpu : system.gpus) add_thread(gpu);
    add_thread({{"pool"}});
    threads_.back().cpu = -1;
    for (const model::Import& import : system.imports) {
        const std::size_t thread = thread_of({Kind::thread, import.thread});
        threads_[thread].polls = import.polls;
        add_activity(thread, system.target.frame);
    }
    for (const std::size_t task : order_) add_task(task, backend);

    constexpr int most_rounds = 60;
    for (int round = 0;; ++round) {
        propagate();
        const std::vector<Activity> before = round >= most_rounds ? activities_ : std::vector<Activity>{};
        const bool on_buses = traffic_.analyse();
        const bool on_devices = analyse_devices();
        if (!analyse_cores(threads_, activities_, system.target) && !on_buses && !on_devices) break;
        for (std::size_t i = 0; i < before.size(); ++i) {
            if (activities_[i].response != before[i].response) activities_[i].response = unbounded;
        }
        if (round == 2 * most_rounds) break;
    }
}

std::size_t Dataflow::add_thread(const model::Thread& thread, bool polls) {
    threads_.push_back({thread, polls});
    if (system_.target.cores == 1) threads_.back().cpu = 0;
    return threads_.size() - 1;
}

std::size_t Dataflow::add_activity(std::size_t thread, Duration cost) {
    activities_.push_back({thread, cost});
    return activities_.size() - 1;
}

std::size_t Dataflow::thread_of(runtime::detail::Place place) const {
    const std::size_t channels = system_.channels.size();
    const std::size_t plain = channels + system_.threads.size();
    if (place.kind == Kind::pool) return plain + system_.gpus.size();
    return place.index + (place.kind == Kind::channel ? 0 : place.kind == Kind::thread ? channels : plain);
}

/// As runtime::Dataflow chooses it. The writer of the trigger has been added.
std::size_t Dataflow::starter_of(std::size_t task) {
    const model::Task& stage = system_.tasks[task];
    const std::size_t own = thread_of(stage.place);
    if (stage.period > 0ns) return own;
    const auto import = std::ranges::find(system_.imports, stage.inputs[0], &model::Import::edge);
    if (import != system_.imports.end()) return thread_of({Kind::thread, import->thread});
    const std::size_t writer = *system_.edges[stage.inputs[0]].writer;
    const std::size_t thread = activities_[system_.tasks[writer].leader.value_or(writer)].thread;
    const bool is_realtime = thread < thread_of({Kind::gpu, 0});
    return is_realtime ? thread : own;
}

void Dataflow::add_task(std::size_t index, GpuBackend backend) {
    const model::Task& task = system_.tasks[index];
    const model::Target& target = system_.target;
    Activity& activity = activities_[index] = {thread_of(task.place)};
    if (task.leader) return;
    if (!task.on_gpu()) {
        const auto is_frame = [&](std::size_t edge) { return system_.edges[edge].is_from_dbc(); };
        activity.cost = task.budget + target.task + std::ranges::count_if(task.outputs, is_frame) * target.frame;
        return;
    }
    const model::Gpu& gpu = system_.gpus[task.place.index];
    Stage& stage =
        stages_[index].emplace(Stage{std::ranges::count(gpu.backends, backend) > 0 ? backend : gpu.backends[0]});
    stage.budget = runtime::detail::budget_on(pass_of(system_, index), stage.backend);
    stage.is_gated = task.dispatch != Dispatch::launch && stage.backend != GpuBackend::OPENCL;

    const std::size_t server = activity.thread;
    const std::size_t starter = activity.thread = starter_of(index);
    const bool on_host = stage.backend == GpuBackend::HOST;
    const bool is_short = stage.budget > 0ns && stage.budget <= runtime::detail::short_budget;
    const bool shares_core = on_host && gpu.cpu >= 0 && gpu.cpu == threads_[starter].cpu;
    // With a deadline, a second thread of the GPU's starts it.
    stage.is_awaited = stage.is_gated && is_short && (starter != server || task.deadline > 0ns) && !shares_core;
    activity.cost = target.task + (stage.is_awaited ? stage.budget : 0ns);
    const bool server_spins = stage.backend == GpuBackend::CUDA && is_short && !stage.is_awaited;
    const Duration calls =
        on_host || (task.dispatch == Dispatch::resident && stage.is_gated) ? target.task : target.gpu_launch;
    stage.serving = add_activity(server, target.task + calls + (server_spins ? stage.budget : 0ns));
    if (!on_host) return;
    const model::Thread device{{"host-" + task.name, task.location}, std::max(gpu.priority - 1, 1), gpu.cpu};
    stage.on_host = add_activity(add_thread(device), target.task + stage.budget);
}

void Dataflow::propagate() {
    propagate_from_buses();
    for (const model::Import& import : system_.imports) {
        const auto position = static_cast<std::size_t>(&import - system_.imports.data());
        Activity& taking = activities_[system_.tasks.size() + 2 * system_.channels.size() + position];
        taking.arrivals = import.source && edges_[*import.source].is_known() ? edges_[*import.source]
                                                                             : Arrivals::every(import.period);
        edges_[import.edge] = taking.arrivals.delayed(taking.response);
    }
    for (const std::size_t task : order_) propagate_through(task);
    propagate_to_buses();
}

void Dataflow::propagate_from_buses() {
    for (std::size_t index = 0; index < system_.channels.size(); ++index) {
        Activity& reading = activities_[system_.tasks.size() + 2 * index];
        reading.arrivals = {};
        for (const model::Input& input : system_.channels[index].inputs) {
            // A scan is complete once in its messages' longest cycle, whenever the last of them comes.
            Arrivals::Stream slowest{0ns};
            for (const can::dbc::Message* message : system_.edges[input.edge].messages) {
                const Arrivals frames = Traffic::on_arrival(traffic_.flow_of(index, *message));
                reading.arrivals.add(frames);
                edges_[input.edge] = frames.delayed(reading.response);
                for (const Arrivals::Stream& stream : edges_[input.edge].streams) {
                    slowest = {std::max(slowest.period, stream.period), std::max(slowest.jitter, stream.jitter)};
                }
            }
            if (system_.edges[input.edge].messages.size() > 1 && slowest.period > 0ns) edges_[input.edge] = {{slowest}};
        }
        for (const model::Route& route : system_.routes) {
            if (route.from == index) reading.arrivals.add(traffic_.offered_to(route));
        }
        // No frame is shorter than 47 bits.
        if (const Wire& wire = traffic_.bus_of(index).wire; wire.bitrate != 0) {
            reading.arrivals.gap = Duration{(wire.data_bitrate != 0 ? 30'000'000'000 : 47'000'000'000) / wire.bitrate};
        }
    }
}

void Dataflow::propagate_through(std::size_t index) {
    const model::Task& task = system_.tasks[index];
    Activity& activity = activities_[index];
    const std::size_t leader = task.leader.value_or(index);
    if (!task.leader) activity.arrivals = task.period > 0ns ? Arrivals::every(task.period) : edges_[task.inputs[0]];
    if (std::optional<Stage>& stage = stages_[index]) {
        Activity& serving = activities_[stage->serving];
        const Arrivals rung = activity.arrivals.delayed(activity.response);
        stage->on_device = rung.delayed(is_armed_in_time(index) ? 0ns : serving.response);
        // Its work comes before the device's, or after, or both.
        serving.arrivals = rung.delayed(stage->device_response);
        if (stage->on_host) activities_[*stage->on_host].arrivals = stage->on_device;
    }
    const Arrivals written = releases_of(leader).delayed(total_of(running(leader)));
    for (const std::size_t edge : task.outputs) edges_[edge] = written;
}

Arrivals Dataflow::frames_of(const Sender& sender) const {
    if (const model::Route* route = sender.route) {
        Arrivals frames = traffic_.offered_to(*route);
        const Arrivals limit{{{route->min_gap, (route->burst - 1) * route->min_gap}}};
        if (route->min_gap > 0ns && (!frames.is_known() || limit.per_second() < frames.per_second())) frames = limit;
        return frames.delayed(
            plus(activities_[system_.tasks.size() + 2 * route->from].response, sending(route->to).time));
    }
    const model::Output& output = *sender.output;
    if (!output.on_write || !system_.edges[output.edge].writer) return Arrivals::every(output.period);
    if (!edges_[output.edge].is_known()) return Arrivals::every(output.min_gap);
    Arrivals frames = edges_[output.edge].delayed(plus(sending(sender.channel).time, output.min_gap));
    // Repeats and substitutes come only in a silence.
    for (const Duration silence : {output.period, output.substitute ? output.max_age : 0ns}) {
        if (silence > 0ns && silence < frames.longest_pause()) frames.add(Arrivals::every(silence));
    }
    if (output.min_gap > 0ns) {
        frames.gap = output.min_gap;
        frames.gap_jitter = 0ns;
    }
    return frames;
}

void Dataflow::propagate_to_buses() {
    std::vector<Arrivals> sent(system_.channels.size());
    for (Bus& bus : traffic_.buses()) {
        for (std::size_t i = 0; i < bus.flows.size(); ++i) {
            if (!bus.flows[i].is_ours) continue;
            const Arrivals frames = frames_of(bus.senders[i]);
            sent[bus.senders[i].channel].add(frames);
            if (std::exchange(bus.flows[i].arrivals, frames) != frames) bus.is_analysed = false;
        }
    }
    for (std::size_t i = 0; i < sent.size(); ++i) activities_[system_.tasks.size() + 2 * i + 1].arrivals = sent[i];
}

/// A stream's priority preempts nothing, so whatever shares a stage's SMs may come first.
bool Dataflow::analyse_devices() {
    const auto is_alone = [&](std::size_t task) {
        const model::Task& config = system_.tasks[task];
        return stages_[task]->backend == GpuBackend::CUDA &&
               (config.reserve_sms > 0 || config.dispatch == Dispatch::resident);
    };
    const auto device_of = [&](std::size_t task) {
        return std::pair{stages_[task]->backend, system_.gpus[system_.tasks[task].place.index].device};
    };
    bool changed = false;
    for (std::size_t task = 0; task < stages_.size(); ++task) {
        if (!stages_[task]) continue;
        Stage& stage = *stages_[task];
        std::vector<Demand> demands;
        for (std::size_t other = 0; other < stages_.size() && !is_alone(task); ++other) {
            if (other == task || !stages_[other] || is_alone(other) || device_of(other) != device_of(task)) continue;
            demands.push_back({&stages_[other]->on_device, stages_[other]->budget});
        }
        demands.push_back({&stage.on_device, stage.budget});
        const Duration response = stage.on_host ? activities_[*stage.on_host].response : worst_response(demands, {});
        changed = changed || response > stage.device_response;
        stage.device_response = std::max(stage.device_response, response);
    }
    return changed;
}

Step Dataflow::step_of(std::size_t index, std::string what) const {
    const Activity& activity = activities_[index];
    const Thread& thread = threads_[activity.thread];
    Step step{std::move(what), activity.cost, activity.response, activity.thread};
    if (thread.cpu < 0)
        step.gap = thread.priority == 0 ? "the pool has no realtime scheduling"
                                        : fmt::format("'{}' is not pinned to a 'cpu'", thread.name);
    if (activity.reads_a_bus && thread.may_rest) step.thread.reset();
    return step;
}

Step Dataflow::receiving(std::size_t edge) const {
    const auto import = std::ranges::find(system_.imports, edge, &model::Import::edge);
    const std::size_t position =
        import != system_.imports.end()
            ? 2 * system_.channels.size() + static_cast<std::size_t>(import - system_.imports.begin())
            : 2 * system_.edges[edge].channel;
    return step_of(system_.tasks.size() + position, "receiving " + system_.edges[edge].name);
}

Step Dataflow::sending(std::size_t channel) const {
    return step_of(system_.tasks.size() + 2 * channel + 1, "sending on " + system_.channels[channel].name);
}

/// There is one gate more than samples in flight, and each is replaced when its sample is done.
bool Dataflow::is_armed_in_time(std::size_t task) const {
    const Stage& stage = *stages_[task];
    if (!stage.is_gated || system_.tasks[task].dispatch == Dispatch::resident) return stage.is_gated;
    const Duration renewal =
        plus(plus(activities_[task].response, stage.device_response), activities_[stage.serving].response);
    return renewal < unbounded && releases_of(task).within(renewal) <= system_.tasks[task].in_flight + 1;
}

const Thread* Dataflow::starver_of(std::size_t task) const {
    if (!stages_[task] || !stages_[task]->is_awaited || is_armed_in_time(task)) return nullptr;
    const Thread& starter = threads_[activities_[task].thread];
    const Thread& server = threads_[activities_[stages_[task]->serving].thread];
    return &starter != &server && starter.cpu >= 0 && starter.cpu == server.cpu && starter.priority >= server.priority
               ? &starter
               : nullptr;
}

double Dataflow::device_share(std::size_t task) const {
    return stages_[task] && !stages_[task]->on_host ? Demand{&releases_of(task), stages_[task]->budget}.share() : 0;
}

std::vector<Step> Dataflow::running(std::size_t index) const {
    const model::Task& task = system_.tasks[index];
    std::vector<Step> steps{step_of(index, task.name)};
    if (const std::optional<Stage>& stage = stages_[index]) {
        const Step serving = step_of(stage->serving, fmt::format("the GPU's thread, for {}", task.name));
        const bool is_armed = is_armed_in_time(index);
        if (stage->is_awaited && is_armed && stage->device_response <= stage->budget) {
            if (steps[0].gap.empty()) steps[0].gap = serving.gap;
        } else {
            steps[0].what = "starting " + task.name;
            if (!is_armed) steps.push_back(serving);
            steps.push_back({task.name, stage->budget, stage->device_response});
            if (stage->backend == GpuBackend::CUDA) {
                const Duration pause = runtime::detail::polling_pause(stage->device_response);
                steps.push_back({"polling for " + task.name, pause, pause});
            }
            steps.push_back(serving);
        }
        // Beyond those in flight, a sample waits for the whole way of the ones before it.
        const Duration once = total_of(steps);
        if (once < unbounded && releases_of(index).within(once) > task.in_flight) {
            const std::array demands{Demand{&releases_of(index), once}};
            const Duration queued = worst_response(demands, {});
            steps.insert(steps.begin(),
                         {"earlier samples of " + task.name, 0ns, queued < unbounded ? queued - once : unbounded});
        }
    }
    std::string& gap = steps[0].gap;
    if (gap.empty() && (stages_[index] ? stages_[index]->budget : task.budget) == 0ns)
        gap = fmt::format("'{}' has no 'budget'", task.name);
    if (gap.empty() && !releases_of(index).is_known())
        gap = fmt::format("the rate of '{}' is not known", system_.edges[task.inputs[0]].name);
    return steps;
}

}  // namespace executor::analysis
