#include <fmt/format.h>

#include <set>

#include "src/support/backend_names.hpp"
#include "src/support/text.hpp"
#include "tools/model/sections.hpp"
#include "tools/model/stage_groups.hpp"

namespace executor::model {
namespace {

/// One entry of `trigger`, `reads` or `writes`.
struct Port {
    Node edge;
    Reading reading{};
};

/// A list of edges, or a mapping from the ports' names to them.
std::vector<Port> read_ports(const Node& node, bool is_input) {
    const auto read_port = [&](const Node& value, const std::string& name) -> Port {
        if (!value.is_mapping() || !is_input) return {value, {name}};
        const Mapping keys{value, "this port", all_keys().port};
        return {keys["input"],
                {name, static_cast<std::size_t>(keys["history"].integer(0)), keys["max_age"].duration()}};
    };
    std::vector<Port> ports;
    if (node.is_mapping()) {
        for (const Entry& entry : node.entries()) ports.push_back(read_port(entry.value, entry.identifier()));
    } else {
        for (const Node& item : node.items()) ports.push_back(read_port(item, ""));
    }
    return ports;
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
        if (index_named(system_.tasks, task_.name))
            entry_.key.error(fmt::format("the name '{}' is taken by a subscription's task", task_.name),
                             "rename this one");
        if (!keys_["network"]) read_class(keys_.require("class", "my::Task"));
        const bool is_known = read_runs_on(keys_["runs_on"]);
        read_release();
        for (const Port& port : read_ports(keys_["reads"], true)) add_input(port, true);
        for (const Port& port : read_ports(keys_["writes"], false)) add_output(port);
        task_.modes = read_mode_set(keys_["in_modes"], system_);
        task_.deadline = keys_["deadline"].duration(task_.period);
        task_.states_deadline = static_cast<bool>(keys_["deadline"]);
        if (keys_["always_writes"]) task_.always_writes = keys_["always_writes"].boolean(true);
        if (task_.on_gpu() && task_.always_writes == false)
            keys_["always_writes"].error("a stage writes its outputs in every run", "remove 'always_writes'");
        if (is_known) read_budget(keys_["budget"]);
        read_parameters(keys_["parameters"], task_, system_);
        if (is_known) read_stage(entry_, keys_, system_, task_);
        if (keys_["network"] && is_known && !has_unknown_port_) read_network(keys_, task_, system_);
        return std::move(task_);
    }

    /// Whether a mistake may hide something that it writes.
    [[nodiscard]] bool may_write_more() const {
        return keys_["writes"] ? has_unknown_output_ : keys_.has_unknown_key();
    }

private:
    void read_class(const Node& node) {
        for (const char* key : {"inputs", "outputs", "dimensions", "weights"}) {
            if (keys_[key]) {
                keys_[key].error(fmt::format("only a task with a 'network' has '{}'", key),
                                 "remove it; a task's ports go under 'trigger', 'reads' and 'writes'");
            }
        }
        task_.class_name = node.text();
        if (task_.class_name.starts_with("::")) task_.class_name.erase(0, 2);
        if (!task_.class_name.empty() && (task_.class_name.size() > 500 || !is_qualified_name(task_.class_name))) {
            node.error(fmt::format("'{}' is not the name of a C++ class", task_.class_name),
                       task_.class_name.ends_with(".onnx") ? "write 'network' in place of 'class'"
                                                           : "write it as in my::Task; give a template an alias");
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
        const std::vector<Port> triggers = read_ports(trigger, true);
        if (triggers.empty() && !keys_["period"]) {
            entry_.key.error(fmt::format("task '{}' needs either 'trigger' or 'period'", task_.name),
                             "give one or both; further inputs go under 'reads'");
        }
        for (const Port& port : triggers) add_input(port, false);
        task_.trigger_count = task_.inputs.size();
        // With no trigger that could be found, the checks that follow take it for periodic.
        if (task_.inputs.empty() && task_.period == Duration::zero()) task_.period = std::chrono::seconds{1};
        task_.drops_newest = keys_["when_behind"].choice() == "drop_newest";
        if (keys_["when_behind"] && !trigger) {
            keys_["when_behind"].error("a periodic task has no queue to drop from", "remove it, or use a 'trigger'");
        }
    }

    /// With `may_name_trigger`, a port that has a name or a history can say so of a trigger.
    void add_input(const Port& port, bool may_name_trigger) {
        const auto index = find_edge(port.edge, false);
        if (!index) return;
        check_name(port);
        const auto& [name, history, max_age] = port.reading;
        const bool is_plain = history == 0 && max_age == Duration::zero();
        if (task_.on_gpu() && !is_plain)
            port.edge.error("a stage has no 'history' or 'max_age'", "put a task on a CPU thread before it");
        const auto position = static_cast<std::size_t>(std::ranges::find(task_.inputs, *index) - task_.inputs.begin());
        if (position == task_.inputs.size()) {
            task_.inputs.push_back(*index);
            task_.readings.push_back(port.reading);
        } else if (may_name_trigger && position < task_.trigger_count && task_.readings[position].name.empty() &&
                   (!name.empty() || !is_plain)) {
            task_.readings[position] = port.reading;
        } else {
            refuse_twice(port.edge);
        }
    }

    void add_output(const Port& port) {
        const auto index = find_edge(port.edge, true);
        if (!index) return;
        check_name(port);
        Edge& edge = system_.edges[*index];
        // A stored value is the one thing that a task cannot keep in a member.
        const bool reads_it_back = edge.stored_every > Duration::zero() && !task_.on_gpu() &&
                                   std::ranges::count(task_.triggers(), *index) == 0;
        if (std::ranges::count(task_.outputs, *index) > 0 ||
            (std::ranges::count(task_.inputs, *index) > 0 && !reads_it_back))
            return refuse_twice(port.edge);
        if (edge.subscription || (edge.writer && system_.tasks[*edge.writer].class_name.starts_with(forwarder_class)))
            return port.edge.error(fmt::format("'{}' comes from DDS", edge.name),
                                   "remove it from 'subscribe', or write another");
        if (edge.imported) {
            return port.edge.error(fmt::format("'{}' is written by another process", edge.name),
                                   "remove the topic's 'receive', or write another");
        }
        if (edge.writer) {
            const Task& other = system_.tasks[*edge.writer];
            return port.edge.error(
                fmt::format("'{}' is also written by task '{}' (line {})", edge.name, other.name, other.location.line),
                "give each writer a topic of its own");
        }
        edge.writer = system_.tasks.size();
        task_.outputs.push_back(*index);
        task_.output_names.push_back(port.reading.name);
    }

    void refuse_twice(const Node& node) {
        has_unknown_output_ = true;
        node.error(
            fmt::format("task '{}' names '{}' twice", task_.name, node.text()),
            "a trigger is read anyway, and a task keeps its own last output in a member, or in a topic with 'persist'");
    }

    void check_name(const Port& port) {
        const std::string& name = port.reading.name;
        constexpr std::array members{"now", "log", "mode", "set_mode", "parameters", "run", "object"};
        if (name.empty() || (port_names_.insert(name).second && std::ranges::count(members, name) == 0)) return;
        port.edge.error(fmt::format("the name '{}' is taken", name), "give this port another");
    }

    std::optional<std::size_t> find_edge(const Node& node, bool writes) {
        const std::string name = node.text();
        if (name.empty()) return std::nullopt;
        auto index = index_named(system_.edges, name);
        if (!index) index = add_status(node, name);
        has_unknown_output_ = has_unknown_output_ || (writes && !index);
        if (!index) {
            has_unknown_port_ = true;
            node.error(fmt::format("there is no topic, message or scan '{}'", name), hint_for(name, writes));
            return std::nullopt;
        }
        // A port is two edges of one name, of which the second is sent.
        if (writes && *index + 1 < system_.edges.size() && system_.edges[*index + 1].name == name) ++*index;
        const Edge& edge = system_.edges[*index];
        if (edge.kind != Edge::Kind::topic && writes != (edge.kind == Edge::Kind::transmitted)) {
            node.error(fmt::format("'{}' is {}, so no task can {} it", name, writes ? "received" : "transmitted",
                                   writes ? "write" : "read"),
                       "tasks read what a channel receives, and write what it transmits");
            return std::nullopt;
        }
        if (task_.on_gpu() && (edge.kind != Edge::Kind::topic || edge.endpoint)) {
            node.error(fmt::format("a GPU stage works on topics, and '{}' is none", name),
                       "put a task on a CPU thread between");
        }
        return index;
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
    std::set<std::string> port_names_;
    bool has_unknown_output_ = false;
    bool has_unknown_port_ = false;
};

}  // namespace

void read_tasks(const Node& node, System& system, Diagnostics& diagnostics) {
    const std::size_t earlier_errors = diagnostics.errors();
    bool writers_are_known = true;
    for (const Entry& entry : node.entries()) {
        TaskReader reader{entry, system};
        system.tasks.push_back(reader.read());
        writers_are_known = writers_are_known && !reader.may_write_more();
    }
    check_tasks(system, writers_are_known, diagnostics);
    if (diagnostics.errors() == earlier_errors) group_stages(system, diagnostics);
}

}  // namespace executor::model
