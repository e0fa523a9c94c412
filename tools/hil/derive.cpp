#include "tools/hil/derive.hpp"

#include <fmt/core.h>

#include <bit>
#include <cctype>
#include <set>

#include "src/support/text.hpp"
#include "tools/hil/names.hpp"

namespace executor::hil {
namespace {

using namespace std::chrono_literals;

/// Exact, unlike format_duration().
std::string yaml_time(Duration time) {
    return time % 1ms == 0ns ? fmt::format("{}ms", time / 1ms)
                             : fmt::format("{}us", std::max<Duration::rep>(time / 1us, 1));
}

std::string yaml_name(const std::string& name) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/'; };
    return std::ranges::all_of(name, is_plain) ? name : json_quoted(name);
}

class Deriver {
public:
    Deriver(const model::System& system, const std::string& file) : system_{system}, file_{file} {}

    std::vector<DerivedScenario> run() {
        for (const model::Channel& channel : system_.channels) {
            for (const model::Input& input : channel.inputs) {
                if (input.timeout > 0ns) add_timeout(input);
                if (!input.protections.empty()) add_protected_input(input);
            }
            for (const model::Output& output : channel.outputs) add_output(output);
        }
        for (unsigned mode = 0; mode < system_.modes.size(); ++mode) add_mode(mode);
        for (const model::Fault& fault : system_.services.faults) add_fault(fault);
        return std::move(scenarios_);
    }

private:
    void begin(const char* kind, const std::string& subject, const std::string& settings = {}) {
        std::string name = fmt::format("{}_{}", kind, subject);
        std::ranges::replace_if(
            name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
        while (!names_.insert(name).second) name += '_';
        const std::string title = fmt::format("{} {}{}", kind, kind == std::string_view{"mode"} ? "" : "of ", subject);
        scenarios_.push_back(
            {name,
             fmt::format("# Derived by executor-hil from the system file.\nformat: 1\nname: {}\nsystem: {}\n{}steps:\n",
                         json_quoted(title), yaml_name(file_), settings)});
    }

    /// In the first of `modes`. Returns the cycle of an input, which is given one if it has none.
    Duration begin(const char* kind, const model::Edge& edge, model::ModeSet modes = model::every_mode) {
        Duration cycle = cycle_of(system_, refer_to(system_, edge.channel, *edge.messages[0]));
        const bool needs_cycle = cycle == 0ns && edge.kind != model::Edge::Kind::transmitted;
        begin(kind, edge.name,
              needs_cycle ? fmt::format("cycles: {{{}: {}}}\n", yaml_name(edge.name), yaml_time(cycle = 50ms)) : "");
        if (modes != model::every_mode)
            step("hold: " + system_.modes[static_cast<std::size_t>(std::countr_zero(modes))].name);
        return cycle;
    }

    void step(const std::string& text) { scenarios_.back().text += "  - " + text + "\n"; }

    [[nodiscard]] std::string counter(const model::Edge& edge, const std::string& rest) const {
        return yaml_name(
            fmt::format("channels.{}.inputs.{}.{}", system_.channels[edge.channel].name, edge.local_name(), rest));
    }

    void expect_rise(const std::string& counter, Duration within) {
        step(fmt::format("expect: {{counter: {}, rises_by: 1, within: {}}}", counter, yaml_time(within)));
    }

    void add_timeout(const model::Input& input) {
        const model::Edge& edge = system_.edges[input.edge];
        const Duration cycle =
            begin("timeout", edge, input.timeout_modes) * std::max<std::int64_t>(std::ssize(edge.pages), 1);
        const Duration margin = std::max<Duration>(input.timeout / 5, 2ms);
        const std::string timeouts = counter(edge, "timeouts");
        const Duration early = std::max(input.timeout - cycle - margin, 0ns);
        const Duration late = input.timeout + margin - early;
        step(fmt::format("always: {{counter: {}, is: 0, for: {}}}", timeouts, yaml_time(input.timeout + 2 * cycle)));
        step(fmt::format("silence: {{message: {}, for: {}}}", yaml_name(edge.name), yaml_time(early + late)));
        if (early > 0ns) step(fmt::format("always: {{counter: {}, is: 0, for: {}}}", timeouts, yaml_time(early)));
        step(fmt::format("expect: {{counter: {}, is: 1, within: {}}}", timeouts, yaml_time(late + 20ms)));
        expect_rise(counter(edge, "complete"), late + 12 * cycle + 50ms);  // a counter may first seem to be behind
    }

    void add_protected_input(const model::Input& input) {
        const model::Edge& edge = system_.edges[input.edge];
        const Duration cycle = begin("protection", edge);
        const Duration patience = 6 * cycle * std::max<std::int64_t>(std::ssize(edge.pages), 1) + 50ms;
        const auto verdict = [&](std::size_t i, const char* name) {
            return counter(edge, fmt::format("messages.{}.{}", edge.messages[i]->name, name));
        };
        expect_rise(counter(edge, "complete"), patience);
        step("wait: " + yaml_time(3 * cycle));
        for (std::size_t i = 0; i < edge.messages.size(); ++i) {
            const can::detail::ProtectionConfig& config = input.protections[i].config;
            const auto provoke = [&](const char* fault, const char* name) {
                step(fmt::format("expect: {{counter: {}, is: 0}}", verdict(i, name)));
                step(fmt::format("{}: {{message: {}, for: {}}}", fault,
                                 yaml_name(refer_to(system_, edge.channel, *edge.messages[i]).name), yaml_time(cycle)));
                step(fmt::format("expect: {{counter: {}, above: 0, within: {}}}", verdict(i, name),
                                 yaml_time(patience)));
                step("wait: " + yaml_time(2 * cycle));
            };
            // With a shorter counter, a gap cannot be told from a repeat.
            if (config.counter_max > 2 && config.max_lost > 0) provoke("silence", "lost");
            if (config.counter.bits > 0) provoke("freeze", "repeated");
            if (config.method != can::detail::Checksum::none) provoke("corrupt", "corrupt");
        }
        expect_rise(counter(edge, "complete"), patience);
    }

    void add_output(const model::Output& output) {
        const model::Edge& edge = system_.edges[output.edge];
        // With no substitute, nothing is sent unless a task writes it.
        const char* const optional = output.substitute && output.period > 0ns ? "" : ", optional: true";
        const std::string length = yaml_time(std::max<Duration>(20 * output.period, 1s));
        if (output.period > 0ns) {
            begin("period", edge, output.modes);
            step(fmt::format("period: {{message: {}, {}: {}, jitter: {}, for: {}{}}}", yaml_name(edge.name),
                             output.on_write ? "at_most" : "is", yaml_time(output.period),
                             yaml_time(output.period / 10), length, optional));
        }
        if (!output.protection) return;
        begin("protection", edge, output.modes);
        step(fmt::format("protected: {{message: {}, for: {}{}}}", yaml_name(edge.name), length, optional));
    }

    struct Provocation {
        std::string step{};  ///< but for its end
        model::ModeSet modes = model::every_mode;
        Duration takes{};  ///< until the runtime has seen it
        Duration cycle{};  ///< of the results
        std::string settings{};
        std::string before{};
        bool heals = true;
    };

    [[nodiscard]] Provocation provoke_input(const can::detail::FaultConfig& fault) const {
        const model::Input& input = system_.channels[fault.subject].inputs[fault.part];
        const model::Edge& edge = system_.edges[input.edge];
        const bool is_timeout = fault.source == can::detail::FaultConfig::Source::timeout;
        const Duration known = cycle_of(system_, refer_to(system_, edge.channel, *edge.messages[0]));
        const Duration cycle = (known > 0ns ? known : 50ms) * std::max<std::int64_t>(std::ssize(edge.pages), 1);
        if (!is_timeout && input.protections[0].config.method == can::detail::Checksum::none) return {};
        return {fmt::format("{}: {{message: {}", is_timeout ? "silence" : "corrupt", yaml_name(edge.name)),
                is_timeout ? input.timeout_modes : model::every_mode, is_timeout ? input.timeout : cycle, cycle,
                known > 0ns ? "" : fmt::format("cycles: {{{}: 50ms}}\n", yaml_name(edge.name))};
    }

    /// A stage can be made late, or to fail. A task on a CPU cannot.
    [[nodiscard]] Provocation provoke_stage(const can::detail::FaultConfig& fault) const {
        using enum can::detail::FaultConfig::Source;
        for (std::size_t i = 0; i < system_.tasks.size(); ++i) {
            const model::Task& task = system_.tasks[i];
            if (!task.on_gpu()) continue;
            const Duration cycle = std::max<Duration>(task.period, 200ms);
            if (fault.source == lost_device && task.runs_on.index == fault.subject)
                return {.step = "fail: {stage: " + task.name,
                        .modes = task.modes,
                        .takes = cycle,
                        .cycle = cycle,
                        .heals = false};
            const bool is_in_chain = fault.source == chain_deadline &&
                                     std::ranges::count(system_.chains[fault.subject].hops, i, &model::Hop::task) > 0;
            if (!is_in_chain && (fault.source != task_deadline || i != fault.subject)) continue;
            // A fallback would still be in time.
            if (task.fallback_budget > 0ns && is_in_chain) continue;
            const Duration late = (is_in_chain ? system_.chains[fault.subject].deadline : task.deadline) + 1ms;
            return {fmt::format("slow: {{stage: {}, takes: {}", task.name, yaml_time(late)), task.modes, late + cycle,
                    std::max(late, cycle)};
        }
        return {};
    }

    [[nodiscard]] Provocation provoke(const can::detail::FaultConfig& fault) const {
        using enum can::detail::FaultConfig::Source;
        if (fault.source == timeout || fault.source == corrupt) return provoke_input(fault);
        if (fault.source == bus_off) {
            const model::Channel& channel = system_.channels[fault.subject];
            return {"bus_off: {channel: " + channel.name, model::every_mode, 10ms, channel.restart.at_most};
        }
        if (fault.source != import_timeout) return fault.source == report ? Provocation{} : provoke_stage(fault);
        const model::Import& import = system_.imports[fault.subject];
        const std::string topic = system_.edges[import.edge].name;
        return {.takes = import.timeout, .cycle = import.timeout, .before = "publish: {topic: " + topic + "}"};
    }

    void add_fault(const model::Fault& fault) {
        const Provocation provocation = provoke(fault.config);
        const model::ModeSet modes = provocation.modes & system_.services.cycle_modes & system_.all_modes();
        if ((provocation.step.empty() && provocation.before.empty()) || modes == 0) return;
        const auto expect = [&](const char* what, Duration within) {
            step(fmt::format("expect: {{fault: {}, {}, within: {}}}", fault.name, what, yaml_time(within)));
        };
        const Duration debouncing = fault.config.debounce_time + fault.config.debounce_count * provocation.cycle + 50ms;
        const Duration length = provocation.takes + debouncing;
        begin("fault", fault.name, provocation.settings);
        if (!system_.modes.empty())
            step("hold: " + system_.modes[static_cast<std::size_t>(std::countr_zero(modes))].name);
        step("wait: 200ms");
        expect("is_not: stored", 0ns);
        step(provocation.step.empty()
                 ? provocation.before
                 : provocation.step + (provocation.heals ? ", for: " + yaml_time(length) : "") + "}");
        // The server may be on the bus that is off.
        expect("is: stored", length + provocation.cycle + 100ms);
        if (provocation.heals && provocation.before.empty())
            expect("is_not: failed", length + debouncing + 12 * provocation.cycle);
    }

    /// What is not in the mode falls silent after a switch from the one before, and its periodic tasks run.
    void add_mode(unsigned mode) {
        const std::string& name = system_.modes[mode].name;
        begin("mode", name);
        step("hold: " + system_.modes[(mode + system_.modes.size() - 1) % system_.modes.size()].name);
        step("wait: 500ms");
        step("hold: " + name);
        step("wait: 100ms");
        step(fmt::format("always: {{mode: {}}}", name));
        for (const model::Channel& channel : system_.channels) {
            for (const model::Output& output : channel.outputs) {
                if (!model::has_mode(output.modes, mode) && !system_.edges[output.edge].is_raw())
                    step(fmt::format("never: {{message: {}, allow_silence: true}}",
                                     yaml_name(system_.edges[output.edge].name)));
            }
        }
        for (const model::Route& route : system_.routes) {
            if (!model::has_mode(route.modes, mode))
                step(fmt::format("never: {{counter: routes.{}.matched, rises_by: 1}}", route.name));
        }
        for (const model::Task& task : system_.tasks) {
            if (!model::has_mode(task.modes, mode))
                step(fmt::format("never: {{counter: tasks.{}.runs, rises_by: 1}}", task.name));
        }
        for (const model::Task& task : system_.tasks) {
            if (model::has_mode(task.modes, mode) && task.period > 0ns && task.period <= 10s && !task.on_gpu())
                expect_rise(fmt::format("tasks.{}.runs", task.name), 2 * task.period + 50ms);
        }
        step("wait: 1s");
    }

    const model::System& system_;
    const std::string& file_;
    std::vector<DerivedScenario> scenarios_;
    std::set<std::string> names_;
};

}  // namespace

std::vector<DerivedScenario> derive_scenarios(const model::System& system, const std::string& system_file) {
    return Deriver{system, system_file}.run();
}

}  // namespace executor::hil
