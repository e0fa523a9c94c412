#include "src/runtime/dataflow/dataflow.hpp"

#include <algorithm>

#include "src/runtime/dataflow/understudy.hpp"

namespace executor::runtime {

Dataflow::Dataflow(const detail::SystemConfig& config, const Clock& clock, bool feeds_imports)
    : config_{config}, clock_{clock}, chains_(config.chains.size()) {
    for (const auto& worker : config.workers) workers_.emplace_back(worker, clock);
    for (const auto& route : config.routes) routes_.emplace_back(route);
    for (ipc::detail::TopicConfig topic : config.topics) {
        topic.has_own_slots = topic.has_own_slots || feeds_imports;
        topics_.push_back(std::make_shared<ipc::Topic>(topic, chains_.size()));
    }
    for (const auto& task : config.tasks) tasks_.emplace_back(task, topics_, chains_);
    for (std::size_t mode = 0; mode < config.modes.size(); ++mode)
        idle_modes_ |= config.modes[mode].is_idle ? detail::ModeSet{1} << mode : 0;
}

void Dataflow::add_channel(std::string interface, std::unique_ptr<can::IBus> bus, can::LogRecorder* recorder) {
    const std::size_t index = channels_.size();
    const auto& config = config_.channels[index];
    Channel& channel =
        channels_.emplace_back(config, std::move(interface), std::move(bus), workers_[config.worker], clock_, recorder);
    transmitters_.push_back(&channel.transmitter);
    for (const auto& input : config.inputs) channel.receiver.add(input, *topics_[input.topic]);
    if (config.status_topic) channel.receiver.report_status_to(*topics_[*config.status_topic]);
    for (can::Route& route : routes_) {
        if (route.config().from == index) channel.receiver.add(route);
        if (route.config().to == index) channel.transmitter.add(route);
    }
    for (const auto& output : config.outputs) channel.transmitter.add(output, *topics_[output.topic], chains_);
}

Result<void> Dataflow::add_tasks(const Options& options, std::span<const LoadedStage> stages,
                                 const IWorkTiming& timing) {
    // An iteration receives, runs the tasks in the order of their declaration, and sends.
    for (Channel& channel : channels_) channel.worker.add(channel.receiver);
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
        const detail::TaskConfig& config = config_.tasks[i];
        Worker& worker = workers_[config.worker];
        if (!config.on_gpu) {
            EXECUTOR_TRY(tasks_[i].run_on_cpu(worker, options.parameters[i], clock_, timing));
        } else if (!config.leader) {
            tasks_[i].run_on_gpu(workers_[config.starter], worker, stages[i], clock_, timing);
        }
    }
    for (Task& stage : tasks_) {
        const auto& feeder = stage.ports.config().feeder;
        if (feeder && stage.on_gpu->can_ring_ahead()) tasks_[feeder->task].on_cpu->feed(*stage.on_gpu, feeder->output);
    }
    for (Channel& channel : channels_) channel.worker.add(channel.transmitter);
    if (!config_.modes.empty()) follow_modes();
    fill_own_topics(options);
    return {};
}

void Dataflow::follow_modes() {
    for (Worker& worker : workers_) {
        if (worker.config.follows_modes) modes_.wake_at_switch(worker.waker);
    }
    for (Task& task : tasks_) task.ports.follow(modes_, config_.modes.size());
    for (can::Route& route : routes_) route.follow(modes_);
    for (Channel& channel : channels_) {
        channel.receiver.follow(modes_);
        for (const auto& output : channel.transmitter.outputs()) output->follow(modes_);
    }
}

void Dataflow::fill_own_topics(const Options& options) {
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
        const detail::TaskConfig& task = config_.tasks[i];
        if (task.live) {
            task.live->fill(options.parameters[i], topics_[task.live->topic]->draft().payload);
            topics_[task.live->topic]->commit({.valid = true});
        }
        for (std::size_t output = 0; output < task.writes.size(); ++output) {
            if (!task.writes[output].is_state) continue;
            ipc::Topic& state = *topics_[task.outputs[output]];
            state.commit(state.claim(), {.valid = true});  // a slot that was never used has zeros
        }
    }
}

void Dataflow::add_spinners() {
    for (const detail::SpinConfig& spin : config_.spins) {
        Worker& worker = workers_[*config_.topics[spin.topic].writer];
        worker.add(spinners_.emplace_back(spin, *topics_[spin.topic], worker, clock_, make_understudy(config_)));
    }
}

void Dataflow::judge_deadlines() noexcept {
    if (is_judged_) return;
    is_judged_ = true;
    for (std::size_t i = 0; i < chains_.size(); ++i) chains_[i].deadline = config_.chains[i].deadline;
    for (Task& task : tasks_) task.ports.counters().judge_deadlines();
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
    for (Task& task : tasks_) task.ports.rule().close();
}

bool Dataflow::is_quiet() const noexcept {
    // Looking in the direction of the flow, and at what is over before what was begun, no sample can slip between.
    if (std::ranges::any_of(channels_, [](const Channel& channel) { return channel.receiver.busy(); })) return false;
    std::uint64_t settled = 0;
    std::uint64_t released = 0;
    for (const Task& task : tasks_) settled += task.ports.settled();
    for (const Task& task : tasks_) released += task.ports.rule().released();
    return settled == released &&
           std::ranges::none_of(channels_, [](const Channel& channel) { return channel.transmitter.busy(); });
}

void Dataflow::send_substitutes() noexcept { can::Transmitter::stop_all(transmitters_); }

void Dataflow::flush_counters() noexcept {
    has_stopped_ = true;
    for (Task& task : tasks_) task.ports.counters().flush();
}

}  // namespace executor::runtime
