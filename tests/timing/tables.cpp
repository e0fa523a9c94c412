#include "tests/timing/tables.hpp"

namespace executor::test {

using can::detail::MessageId;

Tables::Tables(const model::System& system, const plan::Plan& plan, MakeTask make_task) : system_{system}, plan_{plan} {
    using namespace runtime::detail;
    config_.workers = table<WorkerConfig>(plan.workers, [&](const plan::Worker& worker, std::size_t i) {
        return WorkerConfig{
            worker.name, worker.kind, {worker.proc_name, worker.priority, worker.cpu}, plan.follows_modes[i]};
    });
    config_.topics = table<ipc::detail::TopicConfig>(system.edges, [&](const model::Edge& edge, std::size_t i) {
        return ipc::detail::TopicConfig{.name = edge.name,
                                        .size = sizeof(can::Frame) * std::max(edge.burst, 1U),
                                        .depth = edge.depth,
                                        .slots = plan.edges[i].slots,
                                        .writer = plan.edges[i].writer,
                                        .on_device = edge.on_device};
    });
    config_.channels = table<can::detail::ChannelConfig>(
        system.channels, [&](const auto& row, std::size_t i) { return channel(row, i); });
    config_.routes = table<can::detail::RouteConfig>(system.routes, [&](const model::Route& route, std::size_t i) {
        return can::detail::RouteConfig{
            route.name,    route.from,  route.to,    route.ids,     route.sent_ids,        route.new_id, route.sends_fd,
            route.min_gap, route.burst, route.queue, route.max_age, plan.routes[i].sender, route.modes};
    });
    config_.tasks =
        table<TaskConfig>(system.tasks, [&](const auto& row, std::size_t i) { return task(row, i, make_task); });
    config_.endpoints =
        table<can::detail::EndpointConfig>(system.endpoints, [](const model::Endpoint& row, std::size_t) {
            return can::detail::EndpointConfig{row.name, row.channel, row.ids, row.sent_ids};
        });
    config_.spins = plan.spins;
    config_.modes =
        table<ModeConfig>(system.modes, [](const model::Named& mode, std::size_t) { return ModeConfig{mode.name}; });
    config_.chains = table<ChainConfig>(system.chains, [](const model::Chain& chain, std::size_t) {
        return ChainConfig{chain.name, chain.deadline};
    });
}

can::detail::ChannelConfig Tables::channel(const model::Channel& channel, std::size_t index) {
    const auto id_of = [](const can::dbc::Message* message, std::size_t = 0) {
        return MessageId{message->id, message->extended, message->id_mask};
    };
    const auto input = [&](const model::Input& row, std::size_t) {
        const model::Edge& edge = system_.edges[row.edge];
        return can::detail::InputConfig{.name = edge.name,
                                        .topic = row.edge,
                                        .messages = table<MessageId>(edge.messages, id_of),
                                        .decode = [](const can::Frame&, void*, std::size_t) noexcept {},
                                        .within = row.within,
                                        .drop_incomplete = row.drop_incomplete,
                                        .timeout = row.timeout};
    };
    const auto output = [&](const model::Output& row, std::size_t) {
        const model::Edge& edge = system_.edges[row.edge];
        return can::detail::OutputConfig{edge.name,
                                         row.edge,
                                         id_of(edge.messages[0]),
                                         edge.messages[0]->fd,
                                         row.on_write,
                                         row.period,
                                         row.offset.value_or(Duration::zero()),
                                         row.min_gap,
                                         row.max_age,
                                         row.substitute,
                                         row.chains,
                                         nullptr,
                                         plan_.edges[row.edge].sender,
                                         row.modes,
                                         nullptr,
                                         edge.burst > 0 ? static_cast<std::uint32_t>(edge.depth) : 0};
    };
    return {.name = channel.name,
            .worker = index,
            .interface = channel.interface,
            .bitrate = channel.bitrate,
            .data_bitrate = channel.data_bitrate,
            .inputs = table<can::detail::InputConfig>(channel.inputs, input),
            .outputs = table<can::detail::OutputConfig>(channel.outputs, output),
            .status_topic = channel.status,
            .tx_depth = channel.tx_depth.value_or(0)};
}

runtime::detail::TaskConfig Tables::task(const model::Task& task, std::size_t index, MakeTask make_task) {
    using runtime::detail::ParameterConfig;
    const plan::Task& planned = plan_.tasks[index];
    return {.name = task.name,
            .worker = planned.worker,
            .period = task.period,
            .more_triggers = task.trigger_count - (task.period == Duration::zero() ? 1 : 0),
            .modes = task.modes,
            .inputs = planned.pass.inputs,
            .outputs = planned.pass.outputs,
            .budget = planned.pass.budget,
            .deadline = task.deadline,
            .drops_newest = task.drops_newest,
            .is_unprompted = planned.is_unprompted,
            .on_gpu = task.on_gpu() ? std::optional{task.runs_on.index} : std::nullopt,
            .starter = planned.stage ? planned.stage->starter : 0,
            .feeder = planned.stage ? planned.stage->feeder : std::nullopt,
            .backends =
                planned.stage ? std::span{planned.stage->backends} : std::span<const runtime::detail::StageOnBackend>{},
            .dispatch = task.dispatch,
            .in_flight = task.in_flight,
            .leader = task.leader,
            .fallback_budget = task.fallback_budget,
            .parameters = table<ParameterConfig>(std::array{index},
                                                 [](std::uint64_t own, std::size_t) {
                                                     return ParameterConfig{"index", own};
                                                 }),
            .links = planned.pass.links,
            .make_task = make_task};
}

}  // namespace executor::test
