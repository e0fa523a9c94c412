#include "tools/hil/named_values.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/support/text.hpp"
#include "tools/hil/fields.hpp"
#include "tools/hil/readers.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

/// As Python's reader takes it, which knows NaN and Infinity.
std::string scalar_json(std::string_view text) {
    const auto number = parse_number<double>(text);
    if (!number) return text == "true" || text == "false" ? std::string{text} : json_quoted(text);
    if (std::isfinite(*number)) return std::string{text};
    return std::isnan(*number) ? "NaN" : (*number > 0 ? "Infinity" : "-Infinity");
}

std::string node_json(const model::Node& node) {  // NOLINT(misc-no-recursion): as deep as a map
    std::vector<std::string> parts;
    if (node.is_sequence()) {
        for (const model::Node& item : node.items()) parts.push_back(node_json(item));
        return fmt::format("[{}]", fmt::join(parts, ","));
    }
    if (!node.is_mapping()) return scalar_json(node.text());
    for (const model::Entry& entry : node.entries())
        parts.push_back(json_quoted(entry.name) + ":" + node_json(entry.value));
    return fmt::format("{{{}}}", fmt::join(parts, ","));
}

std::string parameter_json(const std::string& text, const model::Parameter& parameter) {
    if (std::holds_alternative<std::string_view>(parameter.initial.value)) return json_quoted(text);
    if (std::holds_alternative<Duration>(parameter.initial.value)) {
        const auto duration = parse_duration(text);
        if (duration) return fmt::to_string(in_seconds(*duration));
    }
    model::Diagnostics unused;
    const model::Node root = model::Node::from_text({{}, "value: " + text}, unused);
    return root ? node_json(root.entries()[0].value) : json_quoted(text);
}

}  // namespace

Result<const NamedValues::Meaning*> NamedValues::resolve(const std::string& name) {
    if (const auto known = meanings_.find(name); known != meanings_.end()) return &known->second;
    const auto keep = [&](Meaning meaning) { return &meanings_.emplace(name, std::move(meaning)).first->second; };
    std::string_view rest = name;
    const std::string_view first = take_until(rest, '.');
    const auto task = model::index_named(system_.tasks, first);
    if (const auto parameter = task ? model::index_named(system_.tasks[*task].parameters, rest) : std::nullopt)
        return keep(&system_.tasks[*task].parameters[*parameter]);
    if (model::index_named(system_.channels, first)) {
        auto signals = find_signals(system_, name);
        EXECUTOR_TRY(signals);
        return keep(std::move(*signals));
    }
    if (name == "mode" && !system_.modes.empty()) return keep(Mode{});
    if (model::find_shared_topic(system_, first)) {
        auto field = find_field(system_, name);
        EXECUTOR_TRY(field);
        return keep(std::move(*field));
    }
    if (!task) {
        static const Meaning counter = Counter{};
        return &counter;
    }
    return Error{fmt::format("the task '{}' has no parameter '{}'", first, excerpt(rest)),
                 suggest(rest, model::names_of(system_.tasks[*task].parameters))};
}

bool NamedValues::needs_program(std::string_view name) const {
    return !model::index_named(system_.channels, take_until(name, '.'));
}

Result<const Step*> NamedValues::set_signals(const std::string& name, const std::vector<SignalRef>& signals,
                                             const std::string& text) {
    const auto raw = model::parse_value(text, *signals[0].signal);
    EXECUTOR_TRY(raw);
    auto setting = settings_.find(name);
    if (setting == settings_.end()) {
        EXECUTOR_TRY(find_sent_signals(system_, name));
        Play play;
        for (const SignalRef& signal : signals) {
            play.curves.push_back({signal, {{}}});
            session_.plots().follow_stimulus(signal);
        }
        setting = settings_.emplace(name, Step{.name = name, .action = std::move(play)}).first;
    }
    for (Curve& curve : std::get<Play>(setting->second.action).curves) {
        curve.points[0].raw = *raw;
        session_.sequencer().latest().assume(curve.signal, {*raw, session_.sequencer().now()});
    }
    return &setting->second;
}

Result<void> NamedValues::set_field(const FieldRef& field, const std::string& text) {
    const auto import = std::ranges::find(system_.imports, field.topic,
                                          [&](const model::Import& each) { return system_.edges[each.edge].name; });
    if (import == system_.imports.end()) {
        return Error{fmt::format("the system itself writes '{}'", field.topic),
                     "only a topic with 'receive' can be set; reach the others through their tasks' inputs"};
    }
    const model::Type& type = system_.types[system_.edges[import->edge].type];
    EXECUTOR_TRY(check_publishable(scenario_, type));
    const auto index = static_cast<std::size_t>(import - system_.imports.begin());
    EXECUTOR_TRY(write_field(field, text, samples_.try_emplace(index, type.size, '\0').first->second));
    if (std::ranges::count(changed_, index) == 0) changed_.push_back(index);
    return {};
}

std::vector<Step> NamedValues::take_samples() {
    std::vector<Step> steps;
    for (const std::size_t index : std::exchange(changed_, {}))
        steps.push_back({.name = {}, .action = Publication{index, samples_[index], system_.imports[index].period}});
    return steps;
}

Result<const Step*> NamedValues::set(const std::string& name, const std::string& text) {
    const auto meaning = resolve(name);
    EXECUTOR_TRY(meaning);
    if (const auto* signals = std::get_if<std::vector<SignalRef>>(*meaning)) return set_signals(name, *signals, text);
    if (const auto* field = std::get_if<FieldRef>(*meaning)) {
        EXECUTOR_TRY(set_field(*field, text));
        return nullptr;
    }
    if (const auto* parameter = std::get_if<const model::Parameter*>(*meaning)) {
        const bool is_seconds =
            std::holds_alternative<Duration>((*parameter)->initial.value) && parse_number<double>(text);
        auto event = tuning_of(name, **parameter,
                               is_seconds ? fmt::format("{:.9f}s", parse_number<double>(text).value_or(0)) : text);
        EXECUTOR_TRY(event);
        order_.action = Order{{std::move(*event)}};
        return &order_;
    }
    if (std::holds_alternative<Counter>(**meaning)) {
        return Error{fmt::format("'{}' is no signal, field or parameter", excerpt(name)),
                     "write CHANNEL.MESSAGE.SIGNAL, TOPIC.FIELD or TASK.PARAMETER; " +
                         suggest(name.substr(0, name.find('.')), model::names_of(system_.channels, system_.tasks))};
    }
    if (!model::index_named(system_.modes, text))
        return Error{fmt::format("there is no mode '{}'", excerpt(text)),
                     suggest(text, model::names_of(system_.modes))};
    order_.action = Order{{{{}, can::Event::Kind::mode, text}}};
    return &order_;
}

NamedValues::Reading NamedValues::get_signal(const SignalRef& signal) {
    if (plotted_.insert(signal.name).second) session_.plots().follow(signal);
    const Duration now = session_.sequencer().now();
    const auto value = session_.sequencer().latest().of(signal);
    if (!value) return {.absence = fmt::format("no frame with {} has come by {}", signal.name, show_time(now))};
    if (is_overdue(system_, signal, now - value->time)) {
        return {.absence = fmt::format("no frame with {} from {} to {}, though one is due every {}", signal.name,
                                       show_time(value->time), show_time(now),
                                       format_duration(own_cycle_of(system_, signal.of)))};
    }
    const bool is_float = signal.signal->layout.coding == can::detail::Coding::ieee_float;
    return {.json = scalar_json(is_float ? fmt::to_string(physical_of(*signal.signal, value->raw))
                                         : show_number(*signal.signal, value->raw)),
            .signal = signal.signal};
}

Result<NamedValues::Reading> NamedValues::get_field(const std::string& name, const FieldRef& field) {
    const auto value = session_.sequencer().probe(field);
    EXECUTOR_TRY(value);
    const std::string now = show_time(session_.sequencer().now());
    if (!*value) return Reading{.absence = fmt::format("no sample of {} has been seen by {}", field.topic, now)};
    session_.plots().of(name).add((*value)->time, parse_number<double>((*value)->text).value_or(NAN));
    if ((*value)->text == "invalid") return Reading{.absence = fmt::format("{} is invalid at {}", name, now)};
    return Reading{.json = scalar_json((*value)->text)};
}

Result<std::string> NamedValues::get_parameter(const std::string& name, const model::Parameter& parameter) {
    if (parameter.rules.is_live) return session_.program()->parameter(name);
    std::string text = format_parameter(parameter.initial.value, parameter.rules);
    for (const auto* settings : {&scenario_.settings, &options_.settings}) {
        for (std::string_view setting : *settings) {
            if (take_until(setting, '=') != name) continue;
            const auto value = parse_parameter(setting, parameter.initial.value, parameter.rules);
            if (value) text = format_parameter(value->value, parameter.rules);
        }
    }
    return text;
}

Result<NamedValues::Reading> NamedValues::get(const std::string& name) {
    const auto meaning = resolve(name);
    if (!meaning) return Reading{.mistake = meaning.error()};
    if (const auto* signals = std::get_if<std::vector<SignalRef>>(*meaning)) {
        if (signals->size() > 1)
            return Reading{
                .mistake = Error{"a scan has this signal many times", "name one, such as " + signals->front().name}};
        Reading reading = get_signal(signals->front());
        reading.is_steady = !check_sendable(system_, signals->front().of);
        return reading;
    }
    if (const auto* field = std::get_if<FieldRef>(*meaning)) {
        auto reading = get_field(name, *field);
        if (reading) reading->is_steady = true;
        return reading;
    }
    if (const auto* parameter = std::get_if<const model::Parameter*>(*meaning)) {
        const auto text = get_parameter(name, **parameter);
        EXECUTOR_TRY(text);
        return Reading{.json = parameter_json(*text, **parameter)};
    }
    if (std::holds_alternative<Mode>(**meaning)) {
        const auto mode = session_.sequencer().probes().latest(std::nullopt, {});
        return Reading{.json = json_quoted(mode ? mode->text : ""), .is_steady = true};
    }
    const auto text = session_.program()->counter(name);
    if (!text && text.error().message.empty())
        return Reading{.mistake = Error{fmt::format("'{}' is no signal, field, parameter or counter", excerpt(name)),
                                        "as a counter, " + text.error().hint}};
    EXECUTOR_TRY(text);
    if (const auto number = parse_number<double>(*text))
        session_.plots().of(name).add(session_.sequencer().now(), *number);
    return Reading{.json = scalar_json(*text)};
}

}  // namespace executor::hil
