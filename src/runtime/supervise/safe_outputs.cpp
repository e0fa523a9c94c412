#include "src/runtime/supervise/safe_outputs.hpp"

#include <algorithm>

namespace executor::runtime {
namespace {

/// For each topic, whether it depends on something in trouble.
std::vector<bool> find_spoilt_topics(Dataflow& dataflow, const ProgressMonitor& progress) {
    const detail::SystemConfig& config = dataflow.config();
    std::vector<bool> spoilt;
    for (const auto& topic : config.topics)
        spoilt.push_back(topic.writer && progress.is_stuck(dataflow.workers()[*topic.writer]));
    const auto is_spoilt = [&](std::size_t topic) -> bool { return spoilt[topic]; };
    for (bool has_spread = true; std::exchange(has_spread, false);) {
        for (std::size_t i = 0; i < config.tasks.size(); ++i) {
            const detail::TaskConfig& task = config.tasks[i];
            if (!progress.is_overrunning(i) && std::ranges::none_of(task.inputs, is_spoilt)) continue;
            has_spread = has_spread || !std::ranges::all_of(task.outputs, is_spoilt);
            for (const std::size_t topic : task.outputs) spoilt[topic] = true;
        }
    }
    return spoilt;
}

}  // namespace

void withhold_outputs(Dataflow& dataflow, const ProgressMonitor& progress, bool is_stopping) {
    const std::vector<bool> spoilt = find_spoilt_topics(dataflow, progress);
    for (Channel& channel : dataflow.channels()) {
        for (const auto& output : channel.transmitter.outputs()) output->withhold(spoilt[output->config().topic]);
        if (!is_stopping) channel.bus->set_unread(progress.is_stuck(channel.worker));
        channel.worker.waker.wake();
    }
}

Time send_for_stuck_channels(Dataflow& dataflow, const ProgressMonitor& progress) {
    Time due = never;
    for (Channel& channel : dataflow.channels()) {
        if (progress.is_stuck(channel.worker))
            due = std::min(due, dataflow.clock().to_monotonic(channel.transmitter.step()));
    }
    return due;
}

}  // namespace executor::runtime
