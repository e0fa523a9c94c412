#include "src/runtime/dataflow/dataflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

namespace executor::runtime {

using Kind = detail::Place::Kind;

Dataflow::Task::Task(const detail::TaskConfig& config, Dataflow& flow, Worker& own)
    : worker{own}, ports{config, flow.topics_, flow.chains_, trigger}, budget{config.budget} {}

Dataflow::Dataflow(const detail::SystemConfig& config, const Clock& clock, bool feeds_imports)
    : config_{config},
      clock_{clock},
      keepers_(config.gpus.size()),
      writers_(config.topics.size()),
      chains_(config.chains.size()) {
    for (const auto& channel : config.channels) {
        Worker& worker = workers_.emplace_back(channel.thread, clock);
        for (const auto& input : channel.inputs) writers_[input.topic] = &worker;
        if (channel.status_topic) writers_[*channel.status_topic] = &worker;
    }
    for (const auto& route : config.routes) routes_.emplace_back(route);
    for (const auto& thread : config.threads) workers_.emplace_back(thread, clock);
    for (const auto& gpu : config.gpus) workers_.emplace_back(gpu.thread, clock);
    for (ipc::detail::TopicConfig topic : config.topics) {
        if (feeds_imports && std::ranges::count(config.imports, topics_.size(), &ipc::detail::ImportConfig::topic) > 0)
            topic.has_own_slots = true;
        topics_.push_back(std::make_shared<ipc::Topic>(topic, chains_.size()));
    }
    for (const auto& task : config.tasks) {
        const bool pooled = task.place.kind == Kind::pool;
        if (pooled) workers_.emplace_back(rt::detail::ThreadConfig{task.name}, clock).pooled = true;
        Worker& worker = pooled ? workers_.back() : worker_of(task.place);
        tasks_.emplace_back(task, *this, worker);
        for (const std::size_t topic : task.outputs) writers_[topic] = &worker;
    }
    for (const auto& import : config.imports) writers_[import.topic] = &worker_of({Kind::thread, import.thread});
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
        if (config.tasks[i].place.kind == Kind::gpu && !config.tasks[i].leader) tasks_[i].starter = &starter_of(i);
    }
    if (!clock.is_virtual()) judge_deadlines();
}

void Dataflow::judge_deadlines() noexcept {
    if (std::exchange(is_judged_, true)) return;
    for (std::size_t i = 0; i < chains_.size(); ++i) chains_[i].deadline = config_.chains[i].deadline;
    for (Task& task : tasks_) task.ports.judge_deadlines();
}

/// A stage is rung by the thread that writes its trigger, with no wake-up between and no driver to get stuck in.
Worker& Dataflow::starter_of(std::size_t task) {  // NOLINT(misc-no-recursion): triggers form no cycle
    const detail::TaskConfig& config = config_.tasks[task];
    Worker& own = tasks_[task].worker;
    if (clock_.is_virtual()) return own;
    Worker* writer = config.period == Duration::zero() ? writers_[config.inputs[0]] : nullptr;
    for (std::size_t other = 0; other < tasks_.size() && writer != nullptr; ++other) {
        const detail::TaskConfig& feeder = config_.tasks[other];
        if (feeder.place.kind != Kind::gpu || std::ranges::count(feeder.outputs, config.inputs[0]) == 0) continue;
        writer = &starter_of(other);
        if (writer == &tasks_[other].worker) writer = nullptr;
    }
    if (writer != nullptr && !writer->pooled) return *writer;
    if (config.deadline == Duration::zero()) return own;
    Worker*& keeper = keepers_[config.place.index];
    if (keeper == nullptr) keeper = &workers_.emplace_back(own.thread, clock_);
    return *keeper;
}

Worker& Dataflow::worker_of(detail::Place place) noexcept {
    const std::size_t channels = place.kind == Kind::channel ? 0 : config_.channels.size();
    const std::size_t threads = place.kind == Kind::gpu ? config_.threads.size() : 0;
    return workers_[channels + threads + place.index];
}

void Dataflow::add_channel(std::string interface, std::unique_ptr<can::IBus> bus, can::LogRecorder* recorder) {
    const auto& config = config_.channels[channels_.size()];
    Worker& worker = workers_[channels_.size()];
    Channel& channel = channels_.emplace_back(config, std::move(interface), std::move(bus), worker, clock_, recorder);
    transmitters_.push_back(&channel.transmitter);
    for (const auto& input : config.inputs) channel.receiver.add(input, *topics_[input.topic]);
    if (config.status_topic) channel.receiver.report_status_to(*topics_[*config.status_topic]);
    for (can::Route& route : routes_) {
        const std::size_t index = channels_.size() - 1;
        if (route.config().from == index) channel.receiver.add(route);
        if (route.config().to == index)
            channel.transmitter.add(route, may_send_for(workers_[route.config().from], worker));
    }
    for (const auto& output : config.outputs) {
        const Worker* writer = writers_[output.topic];
        channel.transmitter.add(output, *topics_[output.topic], chains_,
                                writer != nullptr && may_send_for(*writer, worker));
    }
}

/// A writer holds up the channel's frames while it sends, so nothing less urgent than the channel may preempt it.
bool Dataflow::may_send_for(const Worker& writer, const Worker& channel) const {
    const auto comes_between = [&](const rt::detail::ThreadConfig& other, int priority) {
        const bool shares_core = other.cpu < 0 || writer.thread.cpu < 0 || other.cpu == writer.thread.cpu;
        return shares_core && priority > writer.thread.priority && priority < channel.thread.priority;
    };
    return !writer.pooled && std::ranges::none_of(workers_, [&](const Worker& other) {
        return comes_between(other.thread, other.thread.priority);
    }) && std::ranges::none_of(config_.gpus, [&](const auto& gpu) {
        return comes_between(gpu.thread, host_thread_of(gpu).priority);
    });
}

void Dataflow::allocate_topics() {
    std::vector<bool> on_device(topics_.size());
    for (const auto& task : config_.tasks) {
        for (const std::size_t topic : task.device_topics) on_device[topic] = true;
    }
    for (std::size_t i = 0; i < topics_.size(); ++i) {
        if (!on_device[i]) topics_[i]->allocate();
    }
}

Result<void> Dataflow::add_tasks(const Options& options, std::span<const LoadedStage> stages) {
    // A pass receives, runs the tasks in the order of their declaration, and sends.
    for (Channel& channel : channels_) channel.worker.add(channel.receiver);
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
        Task& task = tasks_[i];
        const detail::TaskConfig& config = config_.tasks[i];
        if (config.place.kind == Kind::gpu) {
            if (!config.leader) add_stage(task, stages[i]);
            continue;
        }
        try {
            task.worker.add(
                task.on_cpu.emplace(task.ports, task.worker, config.make_task(options.parameters[i]), clock_),
                config.name);
        } catch (const std::exception& error) {
            return Error{fmt::format("task '{}' cannot start: {}", config.name, error.what())};
        }
        task.trigger.bind(task.worker.waker);
    }
    for (Task& task : tasks_) join_to_feeder(task);
    for (Channel& channel : channels_) channel.worker.add(channel.transmitter);
    return {};
}

void Dataflow::join_to_feeder(Task& stage) {
    const detail::TaskConfig& config = stage.ports.config();
    if (!stage.on_gpu || config.period != Duration::zero() || !stage.on_gpu->can_ring_ahead()) return;
    for (Task& task : tasks_) {
        const auto outputs = task.ports.config().outputs;
        const auto output = std::ranges::find(outputs, config.inputs[0]);
        if (!task.on_cpu || &task.worker != stage.starter || output == outputs.end()) continue;
        task.on_cpu->feed(*stage.on_gpu, static_cast<std::size_t>(output - outputs.begin()));
    }
}

void Dataflow::add_stage(Task& task, const LoadedStage& loaded) {
    const detail::TaskConfig& config = task.ports.config();
    task.budget = detail::budget_on(config, loaded.gpu->backend());

    Worker& starter = *task.starter;
    // Spinning on the core of a thread that plays the device would only keep it from running.
    const bool on_cpu = loaded.gpu->backend() == gpu::GpuBackend::HOST;
    const bool shares_core = on_cpu && starter.thread.cpu >= 0 && starter.thread.cpu == task.worker.thread.cpu;
    task.on_gpu.emplace(task.ports, *loaded.stage, loaded.fallback,
                        StageTask::Threads{.starter = starter,
                                           .gpu = task.worker,
                                           .starter_may_spin = &starter != &task.worker && !shares_core,
                                           .gpu_may_spin = !loaded.gpu->traits().signals_completion},
                        clock_);
    task.trigger.bind(starter.waker);
}

void Dataflow::start(Time now) {
    for (Channel& channel : channels_) {
        channel.receiver.start(now);
        channel.transmitter.start(now);
    }
    for (Task& task : tasks_) task.ports.start(now, task.budget);
}

void Dataflow::close_inputs() noexcept {
    for (Channel& channel : channels_) channel.receiver.close();
    for (Task& task : tasks_) task.ports.close();
}

bool Dataflow::is_quiet() const noexcept {
    // Looking in the direction of the flow, and at what is over before what was begun, no sample can slip between.
    if (std::ranges::any_of(channels_, [](const Channel& channel) { return channel.receiver.busy(); })) return false;
    std::uint64_t settled = 0;
    std::uint64_t released = 0;
    for (const Task& task : tasks_) settled += task.ports.settled();
    for (const Task& task : tasks_) released += task.ports.released();
    return settled == released &&
           std::ranges::none_of(channels_, [](const Channel& channel) { return channel.transmitter.busy(); });
}

void Dataflow::send_substitutes() noexcept { can::Transmitter::stop_all(transmitters_); }

void Dataflow::destroy_tasks() noexcept {
    for (Task& task : tasks_) task.on_cpu.reset();
}

Result<void> Dataflow::gpu_health() const {
    for (const Task& task : tasks_) {
        if (task.on_gpu) EXECUTOR_TRY(task.on_gpu->health());
    }
    return {};
}

}  // namespace executor::runtime
