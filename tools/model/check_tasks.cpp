#include <fmt/format.h>

#include "tools/model/sections.hpp"

namespace executor::model {
namespace {

void check_writers(System& system, Diagnostics& diagnostics) {
    for (const Edge& edge : system.edges) {
        if (edge.kind != Edge::Kind::topic || edge.writer || edge.imported || edge.endpoint) continue;
        diagnostics.error(edge.location,
                          {fmt::format("no task writes the topic '{}'", edge.name),
                           "add it to a task's 'writes', or give it 'receive: wait' if another process does"});
    }
    for (const Routine& routine : system.services.routines) {
        const auto reads_it = [&](const Task& task) {
            return std::ranges::count(task.inputs, routine.config.port.in) > 0;
        };
        if (system.edges[routine.config.port.out].writer && std::ranges::any_of(system.tasks, reads_it)) continue;
        diagnostics.error(routine.location,
                          {fmt::format("no task answers the routine '{}'", routine.name),
                           fmt::format("add diagnostics.{} to a task's 'trigger' and 'writes'", routine.name)});
    }
    for (Channel& channel : system.channels) {
        for (Output& output : channel.outputs) {
            const Edge& edge = system.edges[output.edge];
            if (edge.writer || output.substitute || edge.messages.empty()) continue;
            if (output.period > Duration::zero() || output.on_request) {
                output.substitute = output.initial.value_or(start_frame(*edge.messages[0]));
            } else {
                diagnostics.warning(edge.location, {fmt::format("'{}' is never sent", edge.name),
                                                    "add it to a task's 'writes', or give it a 'period'"});
            }
        }
    }
}

/// Walks up the triggers, depth first, and reports each cycle once.
class CycleFinder {
public:
    CycleFinder(const System& system, Diagnostics& diagnostics)
        : system_{system}, diagnostics_{diagnostics}, is_seen_(system.tasks.size()) {}

    void visit(std::size_t task) {  // NOLINT(misc-no-recursion): once for each task
        if (const auto first = std::ranges::find(path_, task); first != path_.end())
            return report({first, path_.end()});
        if (is_seen_[task]) return;
        is_seen_[task] = true;
        path_.push_back(task);
        for (const std::size_t edge : system_.tasks[task].triggers()) {
            if (const auto writer = system_.edges[edge].writer) visit(*writer);
        }
        path_.pop_back();
    }

private:
    void report(std::span<const std::size_t> cycle) {
        std::string names;
        bool can_start = false;
        for (const std::size_t task : cycle) {
            names += system_.tasks[task].name + " <- ";
            can_start = can_start || !system_.tasks[task].only_trigger();
        }
        const Task& first = system_.tasks[cycle[0]];
        diagnostics_.error(first.location, {fmt::format("these tasks {}: {}{}",
                                                        can_start ? "trigger each other without end"
                                                                  : "wait for each other, so none ever runs",
                                                        names, first.name),
                                            "give one a 'period', and move its trigger to 'reads'"});
    }

    const System& system_;
    Diagnostics& diagnostics_;
    std::vector<bool> is_seen_;
    std::vector<std::size_t> path_;
};

/// In a mode that does not watch its timeout, a sample must still not look good for ever.
void limit_ages(System& system) {
    for (const Channel& channel : system.channels) {
        for (const Input& input : channel.inputs) {
            if (input.timeout_modes == every_mode) continue;
            for (Task& task : system.tasks) {
                for (std::size_t i = 0; i < task.inputs.size(); ++i) {
                    Duration& max_age = task.readings[i].max_age;
                    if (task.inputs[i] == input.edge && max_age == Duration::zero()) max_age = input.timeout;
                }
            }
        }
    }
}

/// The generated gen::Mode would clash with a namespace.
void check_mode_name(const System& system, Diagnostics& diagnostics) {
    if (system.modes.empty() || std::ranges::count(names_of(system.channels, system.tasks), "Mode") == 0) return;
    diagnostics.error(system.modes[0].location,
                      {"a system with modes has no task or channel called 'Mode'", "rename that one"});
}

/// Tasks of one class share their Parameters only if the types agree, and the compiler's message would not say that.
void check_shared_parameters(const System& system, Diagnostics& diagnostics) {
    std::map<std::pair<std::string, std::string>, const Parameter*> first;
    for (const Task& task : system.tasks) {
        for (const Parameter& parameter : task.parameters) {
            if (!task.names_ports()) continue;
            const Parameter& other = *first.try_emplace({task.class_name, parameter.name}, &parameter).first->second;
            if (other.initial.value.index() == parameter.initial.value.index()) continue;
            diagnostics.warning(
                parameter.location,
                {fmt::format("'{}' has another type than on line {}, so the tasks of {} cannot share an Io",
                             parameter.name, other.location.line, task.class_name),
                 "write both alike, as 1.0 and 1.5"});
        }
    }
}

}  // namespace

void check_tasks(System& system, bool writers_are_known, Diagnostics& diagnostics) {
    if (writers_are_known) check_writers(system, diagnostics);
    CycleFinder finder{system, diagnostics};
    for (std::size_t task = 0; task < system.tasks.size(); ++task) finder.visit(task);
    limit_ages(system);
    check_mode_name(system, diagnostics);
    check_shared_parameters(system, diagnostics);
}

}  // namespace executor::model
