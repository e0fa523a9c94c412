#include <fmt/format.h>

#include <cmath>

#include "src/support/backend_names.hpp"
#include "src/support/text.hpp"
#include "tools/model/sections.hpp"
#include "tools/model/stage_groups.hpp"

namespace executor::model {
namespace {

/// A parameter has the first of these types that its default value can be read as.
Parameter read_parameter(const Entry& entry) {
    Parameter parameter{{entry.identifier(), entry.key.location()}, std::string_view{}, entry.value.text()};
    const std::string& text = parameter.text;
    if (entry.value.is_quoted()) return parameter;
    const auto read_as = [&]<class Number>(Number) {
        const auto number = parse_typed_number<Number>(text);
        if (number && std::isfinite(*number)) parameter.value = *number;
        return number && std::isfinite(*number);
    };
    const bool is_true = text == "true" || text == "True" || text == "TRUE";
    if (const std::string meant{trim(without_lookalikes(text))};
        meant != text && (parse_typed_number<double>(meant) || parse_duration(meant))) {
        entry.value.error(fmt::format("'{}' only looks like a number", text),
                          "if it is meant as text, put it in quotes");
    } else if (is_true || text == "false" || text == "False" || text == "FALSE") {
        parameter.value = is_true;
    } else if (const auto duration = parse_duration(text)) {
        parameter.value = *duration;
    } else {
        static_cast<void>(read_as(std::uint32_t{}) || read_as(std::int32_t{}) || read_as(std::uint64_t{}) ||
                          read_as(std::int64_t{}) || read_as(double{}));
    }
    return parameter;
}

class TaskReader {
public:
    TaskReader(const Entry& entry, System& system)
        : entry_{entry},
          system_{system},
          keys_{entry.value, fmt::format("task '{}'", entry.name), all_keys().task},
          task_{{entry.identifier(), entry.key.location()}} {}

    Task read() {
        if (index_named(system_.channels, task_.name)) {
            entry_.key.error(fmt::format("the name '{}' is taken by a channel", task_.name),
                             "rename one of them; each gets a namespace in the generated code");
        }
        read_class(keys_["class"]);
        const bool is_known = read_runs_on(keys_["runs_on"]);
        read_release();
        for (const Node& item : keys_["reads"].items()) connect(item, task_.inputs);
        for (const Node& item : keys_["writes"].items()) connect(item, task_.outputs);
        task_.deadline = keys_["deadline"].duration(task_.period);
        task_.states_deadline = static_cast<bool>(keys_["deadline"]);
        if (keys_["always_writes"]) task_.always_writes = keys_["always_writes"].boolean(true);
        if (task_.on_gpu() && task_.always_writes == false)
            keys_["always_writes"].error("a stage writes its outputs in every run", "remove 'always_writes'");
        if (is_known) read_budget(keys_["budget"]);
        if (is_known) read_stage(entry_, keys_, system_, task_);
        for (const Entry& parameter : keys_["parameters"].entries())
            task_.parameters.push_back(read_parameter(parameter));
        return std::move(task_);
    }

    /// Whether a mistake may hide something that it writes.
    [[nodiscard]] bool may_write_more() const {
        return keys_["writes"] ? has_unknown_output_ : keys_.has_unknown_key();
    }

private:
    void read_class(const Node& node) {
        task_.class_name = node.text();
        if (task_.class_name.starts_with("::")) task_.class_name.erase(0, 2);
        if (!task_.class_name.empty() && (task_.class_name.size() > 500 || !is_qualified_name(task_.class_name))) {
            node.error(fmt::format("'{}' is not the name of a C++ class", task_.class_name),
                       "write it as in my::Task; give a template an alias");
        }
    }

    bool read_runs_on(const Node& node) {
        auto names = names_of(system_.channels, system_.threads, system_.gpus);
        names.emplace_back("pool");
        if (node && std::ranges::count(names, node.text()) == 0 && index_named(system_.gpu_groups, node.text())) {
            node.error(fmt::format("'{}' is a group, and a task stays in one place", node.text()),
                       "name one of its members; a group takes the jobs of submit_auto");
            return false;
        }
        const auto choice = node.index_in(names);
        if (!choice) return false;
        if (const auto channel = index_named(system_.channels, names[*choice]))
            task_.runs_on = {RunsOn::Kind::channel, *channel};
        if (const auto thread = index_named(system_.threads, names[*choice]))
            task_.runs_on = {RunsOn::Kind::thread, *thread};
        if (const auto gpu = index_named(system_.gpus, names[*choice])) task_.runs_on = {RunsOn::Kind::gpu, *gpu};
        if (task_.on_gpu()) check_backends(node, system_.gpus[task_.runs_on.index]);
        return true;
    }

    static void check_backends(const Node& node, const Gpu& gpu) {
        for (const gpu::GpuBackend backend : gpu.backends) {
            if (std::ranges::count(gpu::stage_backends, backend) > 0) continue;
            node.error(fmt::format("gpu '{}' lists {}, which runs no stages", gpu.name, gpu::name_of(backend)),
                       "list only cuda, opencl and host there, and give that backend a GPU entry of its own");
        }
    }

    void read_release() {
        const Node trigger = keys_["trigger"];
        task_.period = keys_["period"].period();
        if (static_cast<bool>(trigger) == static_cast<bool>(keys_["period"])) {
            entry_.key.error(fmt::format("task '{}' needs either 'trigger' or 'period'", task_.name),
                             "give exactly one; further inputs go under 'reads'");
        }
        if (trigger) connect(trigger, task_.inputs);
        // With no trigger that could be found, the checks that follow take it for periodic.
        if (task_.inputs.empty() && task_.period == Duration::zero()) task_.period = std::chrono::seconds{1};
        task_.drops_newest = keys_["when_behind"].choice() == "drop_newest";
        if (keys_["when_behind"] && keys_["period"]) {
            keys_["when_behind"].error("a periodic task has no queue to drop from", "remove it, or use a 'trigger'");
        }
    }

    void connect(const Node& node, std::vector<std::size_t>& edges) {
        const std::string name = node.text();
        if (name.empty()) return;
        const bool writes = &edges == &task_.outputs;
        auto index = index_named(system_.edges, name);
        if (!index) index = add_status(node, name);
        has_unknown_output_ = has_unknown_output_ || (writes && !index);
        if (!index)
            return node.error(fmt::format("there is no topic, message or scan '{}'", name), hint_for(name, writes));
        Edge& edge = system_.edges[*index];
        if (edge.kind != Edge::Kind::topic && writes != (edge.kind == Edge::Kind::transmitted)) {
            return node.error(fmt::format("'{}' is {}, so no task can {} it", name, writes ? "received" : "transmitted",
                                          writes ? "write" : "read"),
                              "tasks read what a channel receives, and write what it transmits");
        }
        if (std::ranges::count(task_.inputs, *index) + std::ranges::count(task_.outputs, *index) > 0) {
            return node.error(fmt::format("task '{}' names '{}' twice", task_.name, name),
                              "a trigger is read anyway, and a task keeps its own last output in a member");
        }
        if (writes && edge.imported) {
            return node.error(fmt::format("'{}' is written by another process", name),
                              "remove the topic's 'receive', or write another");
        }
        if (writes && edge.writer) {
            const Task& other = system_.tasks[*edge.writer];
            return node.error(
                fmt::format("'{}' is also written by task '{}' (line {})", name, other.name, other.location.line),
                "give each writer a topic of its own");
        }
        if (task_.on_gpu() && edge.kind != Edge::Kind::topic) {
            node.error(fmt::format("a GPU stage works on topics, and '{}' is none", name),
                       "put a task on a CPU thread between");
        }
        if (writes) edge.writer = system_.tasks.size();
        edges.push_back(*index);
    }

    /// Only when it is asked for, and no message or scan has that name.
    std::optional<std::size_t> add_status(const Node& node, const std::string& name) {
        const auto channel =
            name.ends_with(".status") ? index_named(system_.channels, name.substr(0, name.rfind('.'))) : std::nullopt;
        if (!channel) return std::nullopt;
        system_.edges.push_back({{name, node.location()}, Edge::Kind::status, 16, 0, *channel});
        return system_.channels[*channel].status = system_.edges.size() - 1;
    }

    [[nodiscard]] std::string hint_for(const std::string& name, bool writes) const {
        const std::size_t dot = name.find('.');
        if (const auto channel = index_named(system_.channels, name.substr(0, dot));
            channel && dot != std::string::npos) {
            const auto& database = system_.channels[*channel].database;
            if (database && database->find(name.substr(dot + 1)) != nullptr) {
                return fmt::format("list '{}' under '{}' of its channel", name.substr(dot + 1),
                                   writes ? "transmit" : "receive");
            }
        }
        return suggest(name, names_of(system_.edges));
    }

    void read_budget(const Node& node) {
        if (!task_.on_gpu() || !node.is_mapping()) {
            task_.budget = node.duration();
            return;
        }
        const Mapping budgets{node, "the budget", all_keys().budgets};
        const auto& listed = system_.gpus[task_.runs_on.index].backends;
        for (const auto& [backend, name] : gpu::backend_names) {
            const Node budget = std::ranges::count(listed, backend) > 0 ? budgets.require(name, "15ms") : budgets[name];
            if (!budget) continue;
            task_.backend_budgets.push_back({backend, budget.duration()});
            task_.budget =
                std::max(task_.budget, task_.backend_budgets.back().budget);  // for one that --backend forces
        }
    }

    const Entry& entry_;
    System& system_;
    Mapping keys_;
    Task task_;
    bool has_unknown_output_ = false;
};

void check_writers(System& system, Diagnostics& diagnostics) {
    for (const Edge& edge : system.edges) {
        if (edge.kind != Edge::Kind::topic || edge.writer || edge.imported) continue;
        diagnostics.error(edge.location,
                          {fmt::format("no task writes the topic '{}'", edge.name),
                           "add it to a task's 'writes', or give it 'receive: wait' if another process does"});
    }
    for (Channel& channel : system.channels) {
        for (Output& output : channel.outputs) {
            const Edge& edge = system.edges[output.edge];
            if (edge.writer || output.substitute || edge.messages.empty()) continue;
            if (output.period > Duration::zero()) {
                output.substitute = start_frame(*edge.messages[0]);
            } else {
                diagnostics.warning(edge.location, {fmt::format("'{}' is never sent", edge.name),
                                                    "add it to a task's 'writes', or give it a 'period'"});
            }
        }
    }
}

void check_cycles(const System& system, Diagnostics& diagnostics) {
    const auto upstream = [&](std::size_t index) {
        const Task& task = system.tasks[index];
        return task.period == Duration::zero() ? system.edges[task.inputs[0]].writer : std::nullopt;
    };
    for (std::size_t first = 0; first < system.tasks.size(); ++first) {
        std::string path = system.tasks[first].name;
        auto task = upstream(first);
        // Only from its first member, so that a cycle is reported once.
        for (std::size_t hops = 0; task && *task > first && hops < system.tasks.size();
             ++hops, task = upstream(*task)) {
            path += " <- " + system.tasks[*task].name;
        }
        if (task != first) continue;
        diagnostics.error(system.tasks[first].location,
                          {fmt::format("these tasks wait for each other, so none ever runs: {} <- {}", path,
                                       system.tasks[first].name),
                           "give one a 'period', and move its trigger to 'reads'"});
    }
}

}  // namespace

void read_tasks(const Node& node, System& system, Diagnostics& diagnostics) {
    const std::size_t earlier_errors = diagnostics.errors();
    bool writers_are_known = true;
    for (const Entry& entry : node.entries()) {
        TaskReader reader{entry, system};
        system.tasks.push_back(reader.read());
        writers_are_known = writers_are_known && !reader.may_write_more();
    }
    if (writers_are_known) check_writers(system, diagnostics);
    check_cycles(system, diagnostics);
    if (diagnostics.errors() == earlier_errors) group_stages(system, diagnostics);
}

}  // namespace executor::model
