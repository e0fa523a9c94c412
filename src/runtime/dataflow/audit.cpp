#include <fmt/format.h>

#include "src/runtime/dataflow/dataflow.hpp"

namespace executor::runtime {

void Dataflow::flush_counters() noexcept {
    has_stopped_ = true;
    for (Task& task : tasks_) task.ports.flush_counters();
}

void Dataflow::fill(Stats& stats) const {
    stats.judges_deadlines = is_judged_;
    for (const Channel& channel : channels_) stats.channels.push_back(channel.stats(has_stopped_));
    for (const can::Route& route : routes_) {
        const RouteStats& row = stats.routes.emplace_back(stats_of(route, has_stopped_));
        stats.channels[route.config().to].sent += row.forwarded;
        stats.channels[route.config().to].dropped += row.dropped();
    }
    for (const detail::TaskConfig& config : config_.tasks) {
        const Task& task = tasks_[config.leader.value_or(stats.tasks.size())];
        TaskStats& row = stats.tasks.emplace_back(task.on_gpu ? task.on_gpu->stats() : task.on_cpu->stats());
        if (has_stopped_) row.dropped += std::exchange(row.waiting, 0);
        if (config.leader) row.stage->leader = std::exchange(row.name, config.name);
    }
    for (const Worker& worker : workers_) {
        if (has_stopped_ && !clock_.is_virtual() && worker.thread.priority > 0)
            stats.page_faults[std::string{worker.thread.name}] += worker.page_faults();
    }
    for (std::size_t i = 0; i < chains_.size(); ++i) {
        stats.chains.push_back(
            {std::string{config_.chains[i].name}, chains_[i].latency.summary(), chains_[i].deadline_misses.value()});
    }
}

Result<void> Dataflow::audit(const Stats& stats) const {
    std::vector<std::string_view> wrong;
    for (const Channel& channel : channels_) {
        for (const can::Input& input : channel.receiver.inputs()) {
            if (!input.balances()) wrong.push_back(config_.topics[input.config().topic].name);
        }
        for (const auto& output : channel.transmitter.outputs()) {
            const ipc::Topic& topic = *topics_[output->config().topic];
            if (!output->balances(topic.written())) wrong.push_back(topic.config().name);
        }
    }
    for (const RouteStats& route : stats.routes) {
        if (route.matched != route.forwarded + route.limited + route.dropped()) wrong.push_back(route.name);
    }
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
        const detail::TaskConfig& config = config_.tasks[i];
        const TaskStats& task = stats.tasks[i];
        if (config.period != Duration::zero() || config.leader) continue;
        if (topics_[config.inputs[0]]->written() != task.runs + task.skipped + task.dropped)
            wrong.push_back(config.name);
    }
    if (wrong.empty()) return {};
    return Error{
        fmt::format("what was produced is not what was delivered or counted as lost, for {}", fmt::join(wrong, ", ")),
        "this is a fault of executor itself; please report it with the --stats"};
}

}  // namespace executor::runtime
