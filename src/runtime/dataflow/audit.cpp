#include "src/runtime/dataflow/audit.hpp"

#include <fmt/format.h>

namespace executor::runtime {

void fill_stats(Stats& stats, Dataflow& dataflow) {
    const bool has_stopped = dataflow.has_stopped();
    stats.judges_deadlines = dataflow.is_judged();
    if (const auto modes = dataflow.config().modes; !modes.empty()) {
        const Modes::State state = dataflow.modes().state();
        stats.mode = modes[state.mode].name;
        stats.mode_switches = state.switches;
        stats.modes_overruled = dataflow.modes().overruled();
    }
    for (const Channel& channel : dataflow.channels()) stats.channels.push_back(channel.stats(has_stopped));
    for (const can::Route& route : dataflow.routes()) {
        const RouteStats& row = stats.routes.emplace_back(stats_of(route, has_stopped));
        stats.channels[route.config().to].sent += row.forwarded;
        stats.channels[route.config().to].dropped += row.dropped();
    }
    for (const detail::TaskConfig& config : dataflow.config().tasks) {
        const Task& task = dataflow.tasks()[config.leader.value_or(stats.tasks.size())];
        TaskStats& row = stats.tasks.emplace_back(task.stats());
        if (has_stopped) row.dropped += std::exchange(row.waiting, 0);
        if (config.leader) row.stage->leader = std::exchange(row.name, config.name);
    }
    for (const Spinner& spinner : dataflow.spinners()) stats.spins.push_back(spinner.stats());
    for (const Worker& worker : dataflow.workers()) {
        if (const auto faults = worker.page_faults(); faults && worker.config.thread.priority > 0)
            stats.page_faults[std::string{worker.config.name}] = *faults;
    }
    for (std::size_t i = 0; i < dataflow.chains().size(); ++i) {
        const monitor::Chain& chain = dataflow.chains()[i];
        stats.chains.push_back({std::string{dataflow.config().chains[i].name}, chain.latency.summary(),
                                chain.deadline_misses.value(), chain.superseded.value(), chain.dropped.value(),
                                chain.abandoned.value()});
    }
}

Result<void> audit(const Stats& stats, Dataflow& dataflow) {
    std::vector<std::string_view> wrong;
    for (const Channel& channel : dataflow.channels()) {
        for (const can::Input& input : channel.receiver.inputs()) {
            if (!input.balances()) wrong.push_back(dataflow.config().topics[input.config().topic].name);
        }
        for (const auto& output : channel.transmitter.outputs()) {
            const ipc::Topic& topic = *dataflow.topics()[output->config().topic];
            if (!output->balances(topic.written())) wrong.push_back(topic.config().name);
        }
    }
    for (const RouteStats& route : stats.routes) {
        if (route.matched != route.forwarded + route.limited + route.dropped()) wrong.push_back(route.name);
    }
    for (std::size_t i = 0; i < dataflow.tasks().size(); ++i) {
        const detail::TaskConfig& config = dataflow.config().tasks[i];
        const TaskStats& task = stats.tasks[i];
        if (config.triggers() == 0) continue;
        const ReleaseRule& rule = dataflow.tasks()[i].ports.rule();
        std::uint64_t due = rule.periods() + rule.missed_periods();
        for (const std::size_t topic : config.inputs.first(config.triggers()))
            due += dataflow.topics()[topic]->written();
        if (due != task.runs + task.skipped + task.dropped + task.out_of_mode) wrong.push_back(config.name);
    }
    if (wrong.empty()) return {};
    return Error{
        fmt::format("what was produced is not what was delivered or counted as lost, for {}", fmt::join(wrong, ", ")),
        "this is a fault of executor itself; please report it with the --stats"};
}

}  // namespace executor::runtime
