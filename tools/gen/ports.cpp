#include "tools/gen/ports.hpp"

#include "tools/gen/table_fields.hpp"

namespace executor::gen {
namespace {

std::string short_name_of(const Port& port, const model::Task& task, const model::System& system) {
    const model::Edge& edge = system.edges[port.edge];
    if (edge.kind == model::Edge::Kind::status) return system.channels[edge.channel].name + "_status";
    if (edge.is_raw() || edge.endpoint) return edge.local_name() + (port.is_input ? "_in" : "_out");
    if (port.is_input && std::ranges::count(task.outputs, port.edge) > 0) return "last_" + edge.name;
    return edge.kind == model::Edge::Kind::received || edge.kind == model::Edge::Kind::transmitted
               ? snake_case(edge.local_name())
               : edge.local_name();
}

}  // namespace

std::vector<Port> ports_of(const model::System& system, const model::Task& task) {
    std::vector<Port> ports;
    for (std::size_t i = 0; i < task.inputs.size(); ++i)
        ports.push_back({task.readings[i].name, task.inputs[i], true, i});
    for (std::size_t i = 0; i < task.outputs.size(); ++i)
        ports.push_back({task.output_names[i], task.outputs[i], false, i});
    const auto short_name = [&](const Port& port) { return short_name_of(port, task, system); };
    std::set<std::string> taken{"now", "Io", "Ports"};
    if (system.services.has_reported_faults() && !task.on_gpu()) taken.insert("faults");
    if (task.live_type) taken.insert("parameters");
    if (task.state) taken.insert({"state", "next_state"});
    Scope scope{taken};
    for (Port& port : ports) {
        if (!port.name.empty()) port.name = scope.claim(port.name);
    }
    // Two that would be alike get their channels' names in front.
    for (Port& port : ports) {
        if (!port.name.empty()) continue;
        const model::Edge& edge = system.edges[port.edge];
        const std::string name = short_name(port);
        const bool qualified =
            (edge.kind != model::Edge::Kind::topic || edge.endpoint) && std::ranges::count(ports, name, short_name) > 1;
        port.name = scope.claim(qualified ? system.channels[edge.channel].name + "_" + name : name);
    }
    return ports;
}

std::vector<Port> members_of(const model::System& system, const Names& names, std::size_t task) {
    const std::vector<Port> own = ports_of(system, system.tasks[task]);
    std::vector<Port> members = ports_of(system, system.tasks[names.prototype(task)]);
    for (Port& member : members) member = *std::ranges::find(own, member.name, &Port::name);
    return members;
}

std::string port_type(const model::System& system, const Names& names, const model::Task& task, const Port& port) {
    const std::string& payload = names.payload(port.edge);
    if (task.on_gpu()) return fmt::format("executor::gpu::Port<{}{}>", port.is_input ? "const " : "", payload);
    if (port.is_input)
        return fmt::format("executor::{}<{}>", task.readings[port.position].history > 0 ? "History" : "Input", payload);
    return fmt::format("executor::{}<{}>",
                       system.edges[port.edge].kind == model::Edge::Kind::topic ? "Output" : "Sender", payload);
}

std::string port_value(const model::System& system, const Names& names, const model::Task& task, const Port& port,
                       const std::string& cell) {
    const std::string type = port_type(system, names, task, port);
    const model::Edge& edge = system.edges[port.edge];
    if (edge.kind != model::Edge::Kind::transmitted) return fmt::format("{}{{{}}}", type, cell);
    const auto [id, extended, mask] = edge.sent_id();
    const std::uint32_t ids = (~mask & can::max_extended_id) + 1;
    return fmt::format("{}{{{}, {}}}", type, cell,
                       Fields{}
                           .add("id", fmt::format("0x{:X}", id))
                           .add("frames", edge.burst > 0 ? fmt::to_string(edge.burst) : "")
                           .add("ids", ids > 1 ? fmt::to_string(ids) : "")
                           .flag("extended", edge.is_raw() && extended)
                           .flag("fd", edge.is_raw() && edge.messages[0]->fd)
                           .text());
}

std::vector<FaultPort> faults_of(const model::System& system) {
    std::vector<FaultPort> faults;
    Scope scope;
    for (std::size_t i = 0; i < system.services.faults.size(); ++i) {
        const model::Fault& fault = system.services.faults[i];
        if (fault.is_reported()) faults.push_back({scope.claim(snake_case(fault.name)), i});
    }
    return faults;
}

std::vector<OwnPort> own_ports_of(const model::System& system, const Names& names, std::size_t stage) {
    const model::Task& task = system.tasks[names.prototype(stage)];
    std::vector<OwnPort> ports;
    if (task.live_type) ports.push_back({"parameters", "const ::" + name_of(system.types[*task.live_type])});
    if (!task.state) return ports;
    ports.push_back({"state", "const ::" + name_of(system.types[*task.state])});
    ports.push_back({"next_state", "::" + name_of(system.types[*task.state])});
    return ports;
}

}  // namespace executor::gen
