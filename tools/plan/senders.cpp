#include "tools/plan/senders.hpp"

#include <algorithm>

namespace executor::plan {
namespace {

using can::detail::Sender;

bool has_tasks(const Plan& plan, std::size_t worker) {
    return std::ranges::any_of(plan.tasks, [&](const Task& task) {
        return task.worker == worker || (task.stage && task.stage->starter == worker);
    });
}

/// A writer holds up the channel's other frames while it sends. So whatever can preempt the writer must be something
/// that would have held up the channel anyway.
Sender choose_sender(const Plan& plan, const model::System& system, std::size_t from, std::size_t to) {
    const Worker& writer = plan.workers[from];
    const Worker& channel = plan.workers[to];
    if (writer.kind == Worker::Kind::pooled) return Sender::channel;
    Sender sender = Sender::writer;
    const auto allow_for = [&](int priority, int cpu, bool is_channel) {
        const bool shares_core = cpu < 0 || writer.cpu < 0 || cpu == writer.cpu;
        if (from == to || !shares_core || priority <= writer.priority || sender == Sender::channel) return;
        const bool is_harmless = is_channel ? !has_tasks(plan, to) : writer.cpu >= 0 && writer.cpu == channel.cpu;
        if (!is_harmless) sender = Sender::writer_unless_live;
        if (priority < channel.priority) sender = Sender::channel;
    };
    for (const Worker& other : plan.workers) allow_for(other.priority, other.cpu, &other == &channel);
    for (const model::Gpu& gpu : system.gpus) allow_for(gpu.priority - 1, gpu.cpu, false);  // what plays its device
    return sender;
}

}  // namespace

void choose_senders(Plan& plan, const model::System& system) {
    for (std::size_t channel = 0; channel < system.channels.size(); ++channel) {
        for (const model::Output& output : system.channels[channel].outputs) {
            Edge& edge = plan.edges[output.edge];
            if (edge.writer) edge.sender = choose_sender(plan, system, *edge.writer, channel);
        }
    }
    for (const model::Route& route : system.routes)
        plan.routes.push_back({choose_sender(plan, system, route.from, route.to)});
}

}  // namespace executor::plan
