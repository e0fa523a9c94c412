#include "tools/model/stage_groups.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "src/support/text.hpp"

namespace executor::model {
namespace {

using runtime::detail::ChainLink;

bool contains(const std::vector<std::size_t>& list, std::size_t value) { return std::ranges::count(list, value) > 0; }

/// The stage that triggers this one through device memory.
std::optional<std::size_t> feeder_of(const System& system, const Task& task) {
    const bool is_fed = task.period == Duration::zero() && system.edges[task.inputs[0]].on_device;
    return is_fed ? system.edges[task.inputs[0]].writer : std::nullopt;
}

/// Leaves out a follower that waits for a later one.
std::vector<std::size_t> followers_of(const System& system, std::size_t leader) {
    std::vector<std::size_t> followers;
    const auto is_ready = [&](std::size_t edge) {
        const auto writer = system.edges[edge].writer;
        return !system.edges[edge].on_device || writer == leader || contains(followers, *writer);
    };
    const auto writes_to_device = [&](std::size_t edge) { return system.edges[edge].on_device; };
    for (bool grew = std::ranges::any_of(system.tasks[leader].outputs, writes_to_device); std::exchange(grew, false);) {
        for (std::size_t i = 0; i < system.tasks.size(); ++i) {
            const Task& task = system.tasks[i];
            if (task.leader != leader || contains(followers, i) || !std::ranges::all_of(task.inputs, is_ready))
                continue;
            followers.push_back(i);
            grew = true;
        }
    }
    return followers;
}

void add_budgets(Pass& pass, const Task& task) {
    for (const BackendBudget& own : task.backend_budgets) {
        if (std::ranges::count(pass.backend_budgets, own.backend, &BackendBudget::backend) == 0) {
            pass.backend_budgets.push_back({own.backend, pass.budget});
        }
    }
    for (BackendBudget& sum : pass.backend_budgets) sum.budget += budget_on(task, sum.backend);
    pass.budget += task.budget;
}

void add_member(Pass& pass, const System& system, const Task& task) {
    for (const std::size_t edge : task.inputs) {
        if (!system.edges[edge].on_device && !contains(pass.inputs, edge)) pass.inputs.push_back(edge);
    }
    for (const std::size_t edge : task.outputs) {
        (system.edges[edge].on_device ? pass.device_topics : pass.outputs).push_back(edge);
    }
    add_budgets(pass, task);
    for (ChainLink link : task.links) {
        const auto earlier = std::ranges::find(pass.links, link.chain, &ChainLink::chain);
        if (earlier != pass.links.end()) {
            earlier->ends = earlier->ends || link.ends;
            earlier->next = link.next;
            continue;
        }
        if (link.input) link.input = pass.port_of(task.inputs[*link.input]);
        pass.links.push_back(link);
    }
}

void check_reader(const System& system, std::size_t index, Diagnostics& diagnostics) {
    const Task& task = system.tasks[index];
    for (const std::size_t input : task.inputs) {
        const Edge& edge = system.edges[input];
        if (!edge.on_device) continue;
        const Task& writer = system.tasks[*edge.writer];
        if (!task.on_gpu() || (writer.on_gpu() && writer.runs_on.index != task.runs_on.index)) {
            diagnostics.error(
                task.location,
                {fmt::format("'{}' is in the memory of a GPU that task '{}' does not run on", edge.name, task.name),
                 "remove the topic's 'memory: device', or change 'runs_on'"});
        } else if (!task.leader || !contains(followers_of(system, *task.leader), index)) {
            diagnostics.error(task.location,
                              {fmt::format("'{}' lasts for one pass, and stage '{}' does not come after '{}' in it",
                                           edge.name, task.name, writer.name),
                               "make such a topic its 'trigger', or remove the topic's 'memory: device'"});
        }
    }
}

void check_pass(System& system, std::size_t index, Diagnostics& diagnostics) {
    Task& leader = system.tasks[index];
    const Pass pass = pass_of(system, index);
    const auto refuse = [&](const std::string& why, const std::string& hint) {
        diagnostics.error(leader.location, {fmt::format("the pass of stage '{}' {}", leader.name, why), hint});
    };
    std::size_t ports = pass.inputs.size() + pass.outputs.size() + pass.device_topics.size();
    for (const Task& member : system.tasks) {
        if (&member != &leader && member.leader != index) continue;
        ports += (member.live_type ? 1U : 0U) + (member.state ? 2U : 0U);
        // Its kernel is compiled apart from the user's, and one resident kernel cannot call both.
        if (member.network && !pass.followers.empty() && leader.dispatch == gpu::detail::Dispatch::resident)
            refuse("joins a network to another stage, so it cannot be resident", "use 'dispatch: armed'");
        if (member.state && leader.in_flight > 1)
            refuse("has a state, which each sample needs from the one before", "remove 'in_flight'");
    }
    if (ports > gpu::detail::max_ports) {
        refuse(fmt::format("has more than {} topics", gpu::detail::max_ports),
               "merge some; live parameters count as one, and a state as two");
    }
    if (pass.outputs.empty()) refuse("writes nothing that leaves the device", "remove one topic's 'memory: device'");
    for (const std::size_t edge : pass.outputs) {
        if (!contains(pass.inputs, edge)) continue;
        refuse(fmt::format("both writes and reads '{}'", system.edges[edge].name), "give that topic 'memory: device'");
    }
    if (leader.fallback_budget == Duration::zero()) return;
    leader.fallback_budget = budget_on(pass, gpu::GpuBackend::HOST);
    if (leader.deadline <= leader.fallback_budget) {
        refuse(fmt::format("takes {} on the host, which leaves the GPU no time before the deadline",
                           format_duration(leader.fallback_budget)),
               "give it a longer 'deadline'");
    }
}

}  // namespace

void group_stages(System& system, Diagnostics& diagnostics) {
    const std::size_t earlier_errors = diagnostics.errors();
    for (const Edge& edge : system.edges) {
        if (!edge.on_device || system.tasks[*edge.writer].on_gpu()) continue;
        diagnostics.error(edge.location, {fmt::format("'{}' is in device memory, but task '{}' writes it on a CPU",
                                                      edge.name, system.tasks[*edge.writer].name),
                                          "remove 'memory: device'"});
    }
    if (diagnostics.errors() != earlier_errors) return;
    for (Task& task : system.tasks) {
        for (auto feeder = feeder_of(system, task); feeder; feeder = feeder_of(system, system.tasks[*feeder])) {
            task.leader = feeder;
        }
    }
    for (std::size_t i = 0; i < system.tasks.size(); ++i) check_reader(system, i, diagnostics);
    for (std::size_t i = 0; i < system.tasks.size() && diagnostics.errors() == earlier_errors; ++i) {
        if (system.tasks[i].on_gpu() && !system.tasks[i].leader) check_pass(system, i, diagnostics);
    }
}

std::size_t Pass::port_of(std::size_t edge) const {
    std::size_t before = 0;
    for (const auto* edges : {&inputs, &outputs, &device_topics}) {
        before += static_cast<std::size_t>(std::ranges::find(*edges, edge) - edges->begin());
        if (contains(*edges, edge)) break;
    }
    return before;
}

Pass pass_of(const System& system, std::size_t task) {
    Pass pass;
    if (system.tasks[task].leader) return pass;
    pass.followers = followers_of(system, task);
    add_member(pass, system, system.tasks[task]);
    for (const std::size_t follower : pass.followers) add_member(pass, system, system.tasks[follower]);
    return pass;
}

}  // namespace executor::model
