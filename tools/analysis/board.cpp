#include "tools/analysis/board.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "src/support/text.hpp"
#include "tools/model/sections.hpp"

namespace executor::analysis {
namespace {

using model::System;
using Kind = model::RunsOn::Kind;

std::string where(const model::Named& named) {
    return fmt::format("'{}' ({}:{})", named.name, named.location.file->path.string(), named.location.line);
}

/// Reports what `system` cannot share with `other`.
class PairCheck {
public:
    PairCheck(const System& system, const System& other, model::Diagnostics& diagnostics)
        : system_{system}, other_{other}, diagnostics_{diagnostics} {}

    /// For each pair in one order.
    void check_alike() const {
        if (system_.name == other_.name) {
            diagnostics_.error(system_.location, {fmt::format("the system {} has this name too", where(other_)),
                                                  "rename one; only one of a name can run"});
        }
        if (system_.target.name != other_.target.name) {
            diagnostics_.error(system_.location, {fmt::format("its target is '{}', but that of {} is '{}'",
                                                              system_.target.name, where(other_), other_.target.name),
                                                  "systems that are checked together are on one board: give them one "
                                                  "'target', or each a 'board' of its own"});
        }
        for (const model::Channel& channel : system_.channels) {
            const auto shared = std::ranges::find(other_.channels, channel.interface, &model::Channel::interface);
            if (shared != other_.channels.end()) check_shared_bus(system_, channel, other_, *shared, diagnostics_);
        }
    }

    /// For each pair in both orders.
    void check_claims() const {
        for (const model::Import& import : system_.imports) {
            if (import.polls) check_core(system_.threads[import.thread]);
            if (import.service[0] == "executor" && import.service[1] == other_.name) check_source(import);
        }
        for (const model::Task& task : system_.tasks) {
            if (task.on_gpu() && task.dispatch != gpu::detail::Dispatch::launch) check_gpu(task);
        }
    }

private:
    void check_core(const model::Thread& poller) const {
        const auto check = [&](const auto& threads) {
            for (const model::Thread& thread : threads) {
                if (thread.cpu != poller.cpu) continue;
                diagnostics_.error(poller.location,
                                   {fmt::format("a topic is polled on a core of its own, but {} is on cpu {} too",
                                                where(thread), thread.cpu),
                                    "move one of them, or use 'receive: wait'"});
            }
        };
        check(other_.channels);
        check(other_.threads);
        check(other_.gpus);
        if (other_.dds) check(std::span{&other_.dds->thread, 1});
    }

    void check_source(const model::Import& import) const {
        const model::Edge& edge = system_.edges[import.edge];
        const auto source = model::index_named(other_.edges, import.service[2]);
        if (!source || other_.edges[*source].kind != model::Edge::Kind::topic || !other_.edges[*source].writer ||
            other_.edges[*source].on_device) {
            return diagnostics_.error(
                edge.location, {fmt::format("the system {} publishes no topic '{}'", where(other_), import.service[2]),
                                suggest(import.service[2], model::names_of(other_.edges))});
        }
        const model::Type& ours = system_.types[edge.type];
        const model::Type& theirs = other_.types[other_.edges[*source].type];
        if (ours.layout_hash == theirs.layout_hash) return;
        diagnostics_.error(edge.location,
                           {fmt::format("'{}' has the type {}, but is published as {}, whose layout differs", edge.name,
                                        where(ours), where(theirs)),
                            "give both types the same fields"});
    }

    void check_gpu(const model::Task& task) const {
        const model::Gpu& own = system_.gpus[task.runs_on.index];
        const auto has = [](const model::Gpu& gpu, gpu::GpuBackend backend) {
            return std::ranges::count(gpu.backends, backend) > 0;
        };
        for (const model::Gpu& gpu : other_.gpus) {
            const bool uses_device = has(gpu, gpu::GpuBackend::CUDA) || has(gpu, gpu::GpuBackend::OPENCL);
            if (!has(own, gpu::GpuBackend::CUDA) || !uses_device || gpu.device != own.device) continue;
            diagnostics_.error(
                task.location,
                {fmt::format("stage '{}' is armed on device {}, which gpu {} of another process also uses", task.name,
                             own.device, where(gpu)),
                 "a waiting gate holds the GPU's time slice: use 'dispatch: launch', another 'device', or one "
                 "process"});
        }
    }

    const System& system_;
    const System& other_;
    model::Diagnostics& diagnostics_;
};

void qualify_clashes(std::vector<System>& systems) {
    const auto qualify = [&](auto list) {
        std::map<std::string, int> uses;
        for (const System& system : systems) {
            for (const auto& item : system.*list) ++uses[item.name];
        }
        for (System& system : systems) {
            for (auto& item : system.*list) {
                if (uses[item.name] > 1) item.name = system.name + "." + item.name;
            }
        }
    };
    qualify(&System::channels);
    qualify(&System::routes);
    qualify(&System::threads);
    qualify(&System::gpus);
    qualify(&System::edges);
    qualify(&System::tasks);
    qualify(&System::chains);
    qualify(&System::endpoints);
}

/// Moves each index of `part` behind what `whole` has.
void shift_indices(System& part, const System& whole) {
    const std::size_t edges = whole.edges.size();
    const std::size_t tasks = whole.tasks.size();
    const auto shift = [](std::optional<std::size_t>& index, std::size_t by) {
        if (index) *index += by;
    };
    for (model::Edge& edge : part.edges) {
        edge.type += whole.types.size();
        edge.channel += whole.channels.size();
        shift(edge.writer, tasks);
        shift(edge.endpoint, whole.endpoints.size());
    }
    for (model::Channel& channel : part.channels) {
        for (model::Input& input : channel.inputs) input.edge += edges;
        for (model::Output& output : channel.outputs) output.edge += edges;
        shift(channel.status, edges);
    }
    for (model::Route& route : part.routes) {
        route.from += whole.channels.size();
        route.to += whole.channels.size();
    }
    std::ranges::for_each(part.endpoints, [&](model::Endpoint& each) { each.channel += whole.channels.size(); });
    for (model::Import& import : part.imports) {
        import.edge += edges;
        import.thread += whole.threads.size();
    }
    for (model::Task& task : part.tasks) {
        const Kind kind = task.runs_on.kind;
        if (task.state) *task.state += whole.types.size();
        task.runs_on.index += kind == Kind::channel  ? whole.channels.size()
                              : kind == Kind::thread ? whole.threads.size()
                                                     : whole.gpus.size();
        for (std::size_t& edge : task.inputs) edge += edges;
        for (std::size_t& edge : task.outputs) edge += edges;
        shift(task.leader, tasks);
    }
    for (model::Chain& chain : part.chains) {
        for (model::Hop& hop : chain.hops) hop.task += tasks;
        shift(chain.input, edges);
        shift(chain.output, edges);
    }
}

}  // namespace

void check_shared_bus(const System& system, const model::Channel& channel, const System& others,
                      const model::Channel& other, model::Diagnostics& diagnostics) {
    const auto differ = [](std::uint64_t one, std::uint64_t another) {
        return one != 0 && another != 0 && one != another;
    };
    if (const bool in_bitrate = differ(channel.bitrate, other.bitrate);
        in_bitrate || differ(channel.data_bitrate, other.data_bitrate)) {
        diagnostics.error(
            channel.location,
            {fmt::format("{} is on '{}' too, with another '{}'", where(other), channel.interface,
                         in_bitrate ? "bitrate" : "data_bitrate"),
             system.board == others.board ? "give both the bus's"
                                          : "give both the bus's; if these are two buses, give one another 'bus'"});
    }
    for (const model::Output& output : channel.outputs) {
        const model::Edge& edge = system.edges[output.edge];
        for (const model::Output& theirs : other.outputs) {
            const model::Edge& rival = others.edges[theirs.edge];
            if (rival.messages[0]->id != edge.messages[0]->id ||
                rival.messages[0]->extended != edge.messages[0]->extended)
                continue;
            diagnostics.error(edge.location,
                              {fmt::format("{} sends the id 0x{:X} on '{}' too", where(rival), edge.messages[0]->id,
                                           channel.interface),
                               system.board == others.board
                                   ? "an id has one sender on a bus"
                                   : "an id has one sender on a bus; if these are two buses, give one another 'bus'"});
        }
    }
}

System join(std::span<const System> systems, model::Diagnostics& diagnostics) {
    std::vector<System> parts{systems.begin(), systems.end()};
    for (std::size_t i = 0; i < systems.size(); ++i) {
        for (std::size_t other = 0, first_edge = 0; other < systems.size();
             first_edge += systems[other++].edges.size()) {
            const PairCheck check{systems[i], systems[other], diagnostics};
            if (other < i) check.check_alike();
            if (other != i) check.check_claims();
            for (model::Import& import : parts[i].imports) {
                if (other == i || import.service[0] != "executor" || import.service[1] != systems[other].name) continue;
                if (const auto edge = model::index_named(systems[other].edges, import.service[2]))
                    import.source = first_edge + *edge;
            }
        }
    }
    qualify_clashes(parts);
    System whole = std::move(parts[0]);
    for (System& part : std::span{parts}.subspan(1)) {
        shift_indices(part, whole);
        const auto append = [&](auto... lists) {
            (std::ranges::move(part.*lists, std::back_inserter(whole.*lists)), ...);
        };
        append(&System::channels, &System::routes, &System::threads, &System::gpus, &System::types, &System::edges,
               &System::imports, &System::tasks, &System::chains, &System::endpoints);
        // Each system switches by itself, so all that any mode has is taken to be active.
        if (part.modes.size() > whole.modes.size()) whole.modes = part.modes;
        whole.is_joined = true;
        whole.name += ", " + part.name;
        whole.timing = std::max(whole.timing, part.timing);
    }
    return whole;
}

}  // namespace executor::analysis
