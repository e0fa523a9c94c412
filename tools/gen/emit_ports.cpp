#include <algorithm>
#include <bit>

#include "tools/gen/parameters.hpp"
#include "tools/gen/ports.hpp"
#include "tools/gen/table_fields.hpp"

namespace executor::gen {
namespace {

/// Writes the namespace of one task.
class TaskWriter {
public:
    TaskWriter(Code& code, const model::System& system, const Names& names, std::size_t index)
        : code_{code},
          system_{system},
          names_{names},
          index_{index},
          task_{system.tasks[index]},
          prototype_{system.tasks[names.prototype(index)]},
          ports_{members_of(system, names, index)} {}

    void write() {
        code_.line("\n// {}\nnamespace gen::{} {{\n", position_of(task_.location), identifier(task_.name));
        if (&prototype_ == &task_) {
            write_parameters();
            write_ports();
        } else {
            for (const char* name : {"Parameters", task_.on_gpu() ? "Ports" : "Io", task_.live_type ? "live_of" : ""}) {
                if (*name != '\0') code_.line("using ::gen::{}::{};", identifier(prototype_.name), name);
            }
        }
        code_.line("\n/// Runs it in a unit test.\ntemplate <class Class>");
        task_.on_gpu() ? write_stage_tester() : write_task_tester();
        code_.line("}};\n\n}}  // namespace gen::{}", identifier(task_.name));
    }

private:
    [[nodiscard]] const char* mode_type() const { return system_.modes.empty() ? "executor::NoMode" : "::gen::Mode"; }

    [[nodiscard]] bool has_faults() const { return !task_.on_gpu() && system_.services.has_reported_faults(); }

    void write_parameters() {
        code_.line("struct Parameters {{");
        const std::vector<std::string> members = parameter_names(task_);
        for (std::size_t i = 0; i < members.size(); ++i) {
            const model::Parameter& parameter = task_.parameters[i];
            code_.line("    {} {}{{{}}};{}", parameter_type(parameter), members[i], parameter_literal(parameter),
                       parameter.unit.empty() ? "" : "  ///< " + comment_text(parameter.unit));
        }
        code_.line("}};\n");
        if (task_.live_type) write_live_of(members);
    }

    void write_live_of(const std::vector<std::string>& members) {
        const model::Type& type = system_.types[*task_.live_type];
        code_.line(
            "/// As its kernels get them.\ninline ::{0} live_of(const Parameters& parameters) {{\n    ::{0} live{{}};",
            name_of(type));
        const std::vector<std::string> fields = field_names(system_, type);
        auto field = fields.begin();
        for (std::size_t i = 0; i < members.size(); ++i) {
            const runtime::detail::ParameterRules& rules = task_.parameters[i].rules;
            const Rows parts = rules.columns > 0 ? Rows{".rows", ".columns", ".values"}
                                                 : (rules.rows > 0 ? Rows{".at", ".values"} : Rows{""});
            for (const std::string& part : rules.is_live ? parts : Rows{})
                code_.line("    executor::gpu::detail::narrow(live.{}, parameters.{}{});", *field++, members[i], part);
        }
        code_.line("    return live;\n}}\n");
    }

    void write_ports() {
        if (task_.on_gpu()) {
            code_.line("struct Ports {{");
        } else {
            code_.line("struct Io : executor::TaskIoOf<Parameters, {}> {{", mode_type());
        }
        for (const Port& port : ports_) code_.line("    {} {};", port_type(system_, names_, task_, port), port.name);
        for (const OwnPort& port : own_ports_of(system_, names_, index_))
            code_.line("    executor::gpu::Port<{}> {};", port.type, port.name);
        if (has_faults()) code_.line("    ::gen_detail::Faults faults;");
        code_.line("}};");
    }

    /// This task's values, where the struct has another's.
    [[nodiscard]] std::string own_parameters() const {
        Rows values;
        for (const model::Parameter& member :
             &prototype_ == &task_ ? std::vector<model::Parameter>{} : prototype_.parameters) {
            const auto own = std::ranges::find(task_.parameters, member.name, &model::Parameter::name);
            values.push_back(fmt::format("{}{{{}}}", parameter_type(*own), parameter_literal(*own)));
        }
        return fmt::format("{{{}}}", fmt::join(values, ", "));
    }

    [[nodiscard]] Rows tester_members() const {
        Scope scope{{"run", "Tester", "Class", "Parameters"}};
        return rows_of(ports_, [&](const Port& port) { return scope.claim(port.name); });
    }

    void write_task_tester() {
        const std::string base = fmt::format("executor::TaskTester<Class, Parameters, {}>", mode_type());
        code_.line("struct Tester : {} {{\n    explicit Tester(const Parameters& initial = {})", base,
                   own_parameters());
        code_.line("        : {}{{initial, {}{{{}}}, executor::Duration{{{}}}}} {{}}\n", base, mode_type(),
                   std::countr_zero(task_.modes), task_.period.count());
        const Rows members = tester_members();
        Rows values;
        Rows validities{"true"};
        for (std::size_t i = 0; i < ports_.size(); ++i) {
            const Port& port = ports_[i];
            const model::Edge& edge = system_.edges[port.edge];
            const std::string& payload = names_.payload(port.edge);
            values.push_back(port_value(system_, names_, task_, port, fmt::format("this->{}.begin_run()", members[i])));
            if (port.is_input) {
                const model::Reading& reading = task_.readings[port.position];
                code_.line("    executor::TestInput<{}> {}{{this->now, {}, executor::Duration{{{}}}}};", payload,
                           members[i], reading.history, reading.max_age.count());
                validities.push_back(fmt::format("this->{}.end_run()", members[i]));
            } else if (edge.kind == model::Edge::Kind::topic) {
                code_.line("    executor::TestOutput<{}> {};", payload, members[i]);
            } else {
                code_.line("    executor::TestSender<{}> {}{{{}}};", payload, members[i], edge.burst);
            }
        }
        if (has_faults()) {
            code_.line("    ::gen_detail::TestFaults faults;");
            const auto fault = [](const FaultPort& row) {
                return fmt::format("this->faults.{}.begin_run()", row.name);
            };
            values.push_back(
                fmt::format("::gen_detail::Faults{{{}}}", fmt::join(rows_of(faults_of(system_), fault), ", ")));
        }
        code_.line("\n    void run() {{\n        this->template run_with<Io>({});",
                   fmt::join(values, ",\n            "));
        for (std::size_t i = 0; i < ports_.size(); ++i) {
            if (!ports_[i].is_input)
                code_.line("        this->{}.end_run({});", members[i], fmt::join(validities, " && "));
        }
        code_.line("    }}");
    }

    void write_stage_tester() {
        const Rows members = tester_members();
        Rows ports;
        Rows samples;
        for (const Port& port : ports_) {
            samples.push_back(fmt::format("&*this->{}", members[ports.size()]));
            ports.push_back(fmt::format("executor::gpu::detail::Access::port<{}{}>({})", port.is_input ? "const " : "",
                                        names_.payload(port.edge), ports.size()));
        }
        for (const OwnPort& port : own_ports_of(system_, names_, index_)) {
            samples.emplace_back(port.name == "parameters" ? "&live" : (port.name == "state" ? "&*state" : "&*next"));
            ports.push_back(fmt::format("executor::gpu::detail::Access::port<{}>({})", port.type, ports.size()));
        }
        const char* const base = "executor::gpu::StageTester<Class, Parameters, Ports>";
        code_.line("struct Tester : {} {{\n    explicit Tester(const Parameters& initial = {})", base,
                   own_parameters());
        code_.line("        : {}{{initial, {{{}}}, {}}} {{}}\n", base, fmt::join(ports, ",\n            "),
                   system_.gpus[task_.runs_on.index].memory_pool);
        for (std::size_t i = 0; i < ports_.size(); ++i)
            code_.line("    executor::gpu::TestPort<{}> {};", names_.payload(ports_[i].edge), members[i]);
        if (task_.state) code_.line("    executor::gpu::TestPort<::{}> state;", name_of(system_.types[*task_.state]));
        code_.line("\n    void run() {{");
        if (task_.live_type) code_.line("        auto live = live_of(this->parameters);");
        if (task_.state) code_.line("        decltype(state) next;");
        code_.line("        this->run_with({{{}}});", fmt::join(samples, ", "));
        code_.line("{}    }}", task_.state ? "        state.set(*next);\n" : "");
    }

    Code& code_;
    const model::System& system_;
    const Names& names_;
    std::size_t index_;
    const model::Task& task_;
    const model::Task& prototype_;
    std::vector<Port> ports_;
};

/// Each source that includes this has the bytes, and the linker keeps one copy.
void write_files(Code& code, const model::System& system) {
    for (const auto& [symbol, bytes] : files_of(system)) {
        code.line("\nextern \"C\" const std::byte {}[];\n#ifndef __CUDACC__", symbol);
        code.line(R"(asm(".ifndef {0}\n.pushsection .rodata.{0},\"aG\",%progbits,{0},comdat\n"
    ".weak {0}\n.balign 64\n{0}:\n"
    ".incbin \"gen/{0}.bin\"\n.popsection\n.endif");
#endif)",
                  symbol);
    }
}

/// Outside gen, where a task or a channel may have any name.
void write_faults(Code& code, const model::System& system) {
    const std::vector<FaultPort> faults = faults_of(system);
    if (faults.empty()) return;
    code.line("\n#include <executor/runtime/fault.hpp>\n\nnamespace gen_detail {{");
    for (const char* type : {"Fault", "TestFault"}) {
        code.line("struct {}s {{", type);
        for (const FaultPort& fault : faults) code.line("    ::executor::{} {};", type, fault.name);
        code.line("}};");
    }
    code.line("}}  // namespace gen_detail");
}

}  // namespace

std::string emit_ports(const model::System& system, const Names& names) {
    Code code{system};
    code.line("#pragma once\n\n#include <array>\n#include <cstdint>\n#include <span>\n#include <string_view>\n");
    code.line("#include <executor/gpu/tester.hpp>\n#include <executor/runtime/lookup_table.hpp>");
    code.line("#include <executor/runtime/tester.hpp>\n");
    code.line("#include \"gen/messages.hpp\"\n#include \"gen/types.h\"");
    write_files(code, system);
    write_faults(code, system);
    if (!system.modes.empty()) {
        Scope scope;
        const auto enumerator = [&](const model::Named& mode) { return scope.claim(mode.name); };
        code.line("\nnamespace gen {{\nenum class Mode : std::uint8_t {{ {} }};\n}}  // namespace gen",
                  fmt::join(rows_of(system.modes, enumerator), ", "));
    }
    for (std::size_t task = 0; task < system.tasks.size(); ++task) {
        if (!system.tasks[task].network) TaskWriter{code, system, names, task}.write();
    }
    return code.text();
}

}  // namespace executor::gen
