#include <cmath>

#include "tools/gen/parameters.hpp"
#include "tools/gen/ports.hpp"
#include "tools/gen/tables.hpp"

namespace executor::gen {
namespace {

std::string on_backend_literal(const runtime::detail::StageOnBackend& row) {
    return Fields{}
        .add("backend", backend_literal(row.backend))
        .add("budget", row.budget)
        .flag("starter_spins", row.starter_spins)
        .flag("gpu_thread_spins", row.gpu_thread_spins)
        .text();
}

std::string link_literal(const runtime::detail::ChainLink& link) {
    return Fields{}
        .number("chain", link.chain)
        .add("input", link.input ? fmt::to_string(*link.input) : "")
        .flag("ends", link.ends)
        .number("next", link.next)
        .text();
}

class TaskRow {
public:
    TaskRow(Tables& tables, const model::System& system, const Names& names, const plan::Plan& plan, std::size_t index)
        : tables_{tables},
          system_{system},
          names_{names},
          plan_{plan},
          index_{index},
          task_{system.tasks[index]},
          planned_{plan.tasks[index]},
          ports_{with_own_topics(task_.leader.value_or(index))} {}

    std::string write() {
        const std::string wiring = task_.network ? write_network_maker() : write_wiring();
        const std::string maker = task_.on_gpu() ? "make_stage" : "make_task";
        const model::Pass own = task_.leader ? model::Pass{} : ports_;
        const std::size_t more_triggers = task_.trigger_count - (task_.period == Duration::zero() ? 1 : 0);
        Fields fields;
        fields.add("name", string_literal(task_.name))
            .number("worker", planned_.worker)
            .add("period", task_.period)
            .add("more_triggers", more_triggers > 0 ? fmt::to_string(more_triggers) : "")
            .add("modes", modes_literal(task_.modes))
            .add("inputs", indices("_inputs", own.inputs))
            .add("outputs", indices("_outputs", own.outputs))
            .add("reads", table_unless_plain("ReadConfig", "_reads", read_rows(own)))
            .add("writes", table_unless_plain("WriteConfig", "_writes", write_rows(own)))
            .add("budget", own.budget)
            .add("deadline", task_.deadline)
            .flag("drops_newest", task_.drops_newest)
            .flag("is_unprompted", planned_.is_unprompted)
            .add("on_gpu", task_.on_gpu() ? fmt::to_string(task_.runs_on.index) : "");
        if (planned_.stage) add_stage(fields, task_, planned_);
        const auto parameter = [&](const model::Parameter& row) { return parameter_row(row); };
        return fields.add("leader", task_.leader ? fmt::to_string(*task_.leader) : "")
            .add("fallback_budget", task_.fallback_budget)
            .add("parameters", table("ParameterConfig", "_parameters", rows_of(task_.parameters, parameter)))
            .add("live", planned_.live_topic
                             ? fmt::format("LiveConfig{{{}, {}::fill}}", topic_of(*planned_.live_topic), wiring)
                             : "")
            .add("links", table("ChainLink", "_links", rows_of(own.links, link_literal)))
            .add(maker, task_.network ? wiring : fmt::format("{}<{}>", maker, wiring))
            .text();
    }

private:
    std::string table(std::string_view type, const std::string& suffix, const Rows& rows) {
        return tables_.table(type, task_.name + suffix, rows);
    }
    std::string table_unless_plain(std::string_view type, const std::string& suffix, const Rows& rows) {
        return std::ranges::count(rows, "{}") == std::ssize(rows) ? "" : table(type, suffix, rows);
    }
    std::string indices(const std::string& suffix, const std::vector<std::size_t>& values) {
        return tables_.indices(task_.name + suffix, values);
    }

    [[nodiscard]] std::size_t topic_of(std::size_t own_topic) const { return system_.edges.size() + own_topic; }

    [[nodiscard]] model::Pass with_own_topics(std::size_t leader) const {
        model::Pass pass = plan_.tasks[leader].pass;
        for (std::size_t i = 0; i < plan_.own_topics.size(); ++i) {
            const plan::OwnTopic& topic = plan_.own_topics[i];
            if (system_.tasks[topic.task].leader.value_or(topic.task) != leader) continue;
            pass.inputs.push_back(topic_of(i));
            if (topic.is_state) pass.outputs.push_back(topic_of(i));
        }
        return pass;
    }

    [[nodiscard]] Rows read_rows(const model::Pass& own) const {
        Rows rows;
        for (const std::size_t topic : own.inputs) {
            const bool is_own = topic >= system_.edges.size();
            const model::Reading reading = is_own || task_.on_gpu() ? model::Reading{} : task_.readings[rows.size()];
            rows.push_back(Fields{}
                               .add("history", reading.history > 0 ? fmt::to_string(reading.history) : "")
                               .add("max_age", reading.max_age)
                               .flag("is_own", is_own)
                               .text());
        }
        return rows;
    }

    [[nodiscard]] Rows write_rows(const model::Pass& own) const {
        return rows_of(own.outputs, [&](std::size_t topic) {
            const bool is_state = topic >= system_.edges.size();
            const std::uint32_t burst = is_state ? 0 : system_.edges[topic].burst;
            const model::Task& writer =
                system_.tasks[is_state ? plan_.own_topics[topic - topic_of(0)].task : *system_.edges[topic].writer];
            return Fields{}
                .add("frames", burst > 0 ? fmt::to_string(burst) : "")
                .flag("is_state", is_state)
                .flag("must_be_finite", writer.network != nullptr)
                .text();
        });
    }

    std::string parameter_row(const model::Parameter& parameter) {
        std::string value = fmt::format("{}{{{}}}", parameter_type(parameter), parameter_literal(parameter));
        if (const auto* numbers = std::get_if<runtime::detail::Numbers>(&parameter.initial.value)) {
            const Rows rows = rows_of(std::vector<double>{numbers->begin(), numbers->end()}, double_literal);
            value = fmt::format("Numbers{{{}}}", table("double", "_" + parameter.name, rows));
        }
        const auto& [min, max, rows, columns, is_live] = parameter.rules;
        const std::string rules = Fields{}
                                      .add("min", std::isfinite(min) ? double_literal(min) : "")
                                      .add("max", std::isfinite(max) ? double_literal(max) : "")
                                      .add("rows", rows > 0 ? fmt::to_string(rows) : "")
                                      .add("columns", columns > 0 ? fmt::to_string(columns) : "")
                                      .flag("is_live", is_live)
                                      .text();
        if (rules == "{}" && parameter.unit.empty())
            return fmt::format("{{{}, {}}}", string_literal(parameter.name), value);
        return fmt::format("{{{}, {}, {}, {}}}", string_literal(parameter.name), value, rules,
                           string_literal(parameter.unit));
    }

    /// The struct that makes the task's Parameters and its Io or Ports. Returns its name.
    std::string write_wiring() {
        Code& code = tables_.code;
        const std::string scope = "::gen::" + identifier(task_.name);
        std::string name = tables_.scope.claim(task_.name + "_wiring");
        Rows values;
        for (const model::Parameter& member : system_.tasks[names_.prototype(index_)].parameters) {
            const auto position =
                std::ranges::find(task_.parameters, member.name, &model::Parameter::name) - task_.parameters.begin();
            const bool is_table = std::holds_alternative<runtime::detail::Numbers>(member.initial.value);
            values.push_back(fmt::format("{}<{}>(values[{}])", is_table ? "table_of" : "std::get",
                                         parameter_type(member), position));
        }
        code.line("\n// {}\nstruct {} {{", position_of(task_.location), name);
        code.line("    using Class = ::{};  // declare it in a header that is listed under SOURCES", task_.class_name);
        code.line("    static {}::Parameters parameters(Values{}) {{ return {{{}}}; }}", scope,
                  values.empty() ? "" : " values", fmt::join(values, ", "));
        if (planned_.live_topic) {
            code.line(
                "    static void fill(Values values, void* sample) {{ new (sample) auto({}(parameters(values))); }}",
                task_.on_gpu() ? scope + "::live_of" : "");
        }
        if (task_.on_gpu()) {
            code.line("    static {}::Ports ports() {{", scope);
        } else {
            code.line("    static {0}::Io io(const Cells& cells, const {0}::Parameters&{1}) {{", scope,
                      planned_.live_topic ? "" : " initial");
        }
        code.line("        return {{{}}};\n    }}\n}};",
                  fmt::join(task_.on_gpu() ? stage_ports() : task_ports(scope), ",\n                "));
        return name;
    }

    [[nodiscard]] Rows task_ports(const std::string& scope) const {
        Rows ports{
            planned_.live_topic
                ? fmt::format("{{cells, *static_cast<const {}::Parameters*>(cells.inputs.back().payload)}}", scope)
                : "{cells, initial}"};
        for (const Port& port : members_of(system_, names_, index_)) {
            const std::string cell = fmt::format("cells.{}[{}]", port.is_input ? "inputs" : "outputs", port.position);
            ports.push_back(port_value(system_, names_, task_, port, cell));
        }
        const auto fault = [](const FaultPort& row) {
            return fmt::format("executor::Fault{{cells.faults[{}]}}", row.fault);
        };
        if (const Rows faults = rows_of(faults_of(system_), fault); !faults.empty())
            ports.push_back(fmt::format("{{{}}}", fmt::join(faults, ", ")));
        return ports;
    }

    [[nodiscard]] Rows stage_ports() const {
        Rows ports;
        const auto add = [&](const std::string& type, std::size_t position) {
            ports.push_back(fmt::format("executor::gpu::detail::Access::port<{}>({})", type, position));
        };
        for (const Port& port : members_of(system_, names_, index_))
            add((port.is_input ? "const " : "") + names_.payload(port.edge), ports_.port_of(port.edge));
        for (const OwnPort& port : own_ports_of(system_, names_, index_)) {
            const std::size_t topic =
                topic_of(port.name == "parameters" ? *planned_.live_topic : *planned_.state_topic);
            add(port.type, port.name == "next_state" ? next_state_port() : ports_.port_of(topic));
        }
        return ports;
    }

    [[nodiscard]] std::size_t next_state_port() const {
        const auto written = std::ranges::find(ports_.outputs, topic_of(*planned_.state_topic));
        return ports_.inputs.size() + static_cast<std::size_t>(written - ports_.outputs.begin());
    }

    /// Returns the function's name.
    std::string write_network_maker() {
        std::string name = tables_.scope.claim("make_" + task_.name + "_network");
        const std::string program =
            fmt::format("{{::{}, {}}}", file_symbol(program_of(task_)), program_of(task_).size());
        tables_.code.line("\n// {}", position_of(task_.location));
        if (!task_.on_gpu()) {
            tables_.code.line("auto {}(Values) {{\n    return executor::network::detail::make_task({});\n}}", name,
                              program);
            return name;
        }
        std::vector<std::size_t> ports;
        for (const std::size_t edge : task_.inputs) ports.push_back(ports_.port_of(edge));
        if (task_.state) ports.push_back(ports_.port_of(topic_of(*planned_.state_topic)));
        for (const std::size_t edge : task_.outputs) ports.push_back(ports_.port_of(edge));
        if (task_.state) ports.push_back(next_state_port());
        tables_.code.line(
            "auto {}(gpu::Setup& setup, Values) {{\n    return executor::network::detail::make_stage(setup, {}, "
            "{{{}}});\n}}",
            name, program, fmt::join(ports, ", "));
        return name;
    }

    void add_stage(Fields& fields, const model::Task& task, const plan::Task& planned) {
        const plan::Stage& stage = *planned.stage;
        const auto unless = [](auto value, auto usual) { return value == usual ? "" : fmt::to_string(value); };
        fields.number("starter", stage.starter)
            .add("feeder", stage.feeder ? fmt::format("Feeder{{.task = {}, .output = {}}}", stage.feeder->task,
                                                      stage.feeder->output)
                                        : "")
            .add("backends", table("StageOnBackend", "_backends", rows_of(stage.backends, on_backend_literal)))
            .add("host_thread", thread_literal(stage.host_thread))
            .add("fallback_thread", stage.fallback_thread ? thread_literal(*stage.fallback_thread) : "")
            .add("dispatch", fmt::format("gpu::detail::Dispatch::{}", gpu::name_of(task.dispatch)))
            .add("in_flight", unless(task.in_flight, 1U))
            .add("priority", unless(task.priority, highest_priority))
            .add("reserve_sms", unless(task.reserve_sms, 0U))
            .add("followers", indices("_followers", planned.pass.followers))
            .add("device_topics", indices("_device_topics", planned.pass.device_topics));
    }

    Tables& tables_;
    const model::System& system_;
    const Names& names_;
    const plan::Plan& plan_;
    std::size_t index_;
    const model::Task& task_;
    const plan::Task& planned_;
    model::Pass ports_;  // of the pass that it runs in
};

}  // namespace

std::string task_row(Tables& tables, const model::System& system, const Names& names, const plan::Plan& plan,
                     std::size_t task) {
    return TaskRow{tables, system, names, plan, task}.write();
}

}  // namespace executor::gen
