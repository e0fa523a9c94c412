#include <algorithm>

#include "tools/gen/emit.hpp"

namespace executor::gen {
namespace {

/// The names of a task's ports, inputs first. Two that would be alike get their channels' names in front.
std::vector<std::string> port_names(const model::System& system, const std::vector<std::size_t>& edges) {
    const auto short_name = [&](std::size_t index) {
        const model::Edge& edge = system.edges[index];
        if (edge.kind == model::Edge::Kind::status) return system.channels[edge.channel].name + "_status";
        const bool from_dbc = edge.kind == model::Edge::Kind::received || edge.kind == model::Edge::Kind::transmitted;
        return from_dbc ? snake_case(edge.local_name()) : edge.local_name();
    };
    Scope scope{{"now", "Io", "Ports"}};
    std::vector<std::string> names;
    for (const std::size_t index : edges) {
        const model::Edge& edge = system.edges[index];
        const std::string name = short_name(index);
        const bool qualified = edge.kind != model::Edge::Kind::topic && std::ranges::count(edges, name, short_name) > 1;
        names.push_back(scope.claim(qualified ? system.channels[edge.channel].name + "_" + name : name));
    }
    return names;
}

void write_task(Code& code, const model::System& system, const Names& names, const model::Task& task) {
    code.line("\n// {}\nnamespace gen::{} {{\n\nstruct Parameters {{", position_of(task.location),
              identifier(task.name));
    Scope parameters{{"Parameters"}};
    for (const model::Parameter& parameter : task.parameters) {
        code.line("    {} {}{{{}}};", parameter_type(parameter), parameters.claim(parameter.name),
                  parameter_literal(parameter));
    }
    code.line("}};\n\nstruct {} {{", task.on_gpu() ? "Ports" : "Io : executor::TaskIo");
    std::vector<std::size_t> edges = task.inputs;
    edges.insert(edges.end(), task.outputs.begin(), task.outputs.end());
    const std::vector<std::string> ports = port_names(system, edges);
    for (std::size_t i = 0; i < edges.size(); ++i) {
        code.line("    {} {};",
                  port_type(task, system.edges[edges[i]], i < task.inputs.size(), names.payload(edges[i])), ports[i]);
    }
    code.line("}};\n\n}}  // namespace gen::{}", identifier(task.name));
}

}  // namespace

std::string port_type(const model::Task& task, const model::Edge& edge, bool is_input, const std::string& payload) {
    if (task.on_gpu()) return fmt::format("executor::gpu::Port<{}{}>", is_input ? "const " : "", payload);
    if (is_input) return fmt::format("executor::Input<{}>", payload);
    return fmt::format("executor::{}<{}>", edge.kind == model::Edge::Kind::topic ? "Output" : "Sender", payload);
}

std::string emit_ports(const model::System& system, const Names& names) {
    Code code{system};
    code.line("#pragma once\n\n#include <array>\n#include <cstdint>\n#include <string_view>\n");
    code.line("#include <executor/gpu/stage.hpp>\n#include <executor/runtime/ports.hpp>\n");
    code.line("#include \"gen/messages.hpp\"\n#include \"gen/types.h\"");
    for (const model::Task& task : system.tasks) write_task(code, system, names, task);
    return code.text();
}

}  // namespace executor::gen
