#include <fmt/core.h>

#include <cmath>

#include "src/support/text.hpp"
#include "tools/hil/fields.hpp"
#include "tools/hil/readers.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {
namespace {

using model::Mapping;
using model::Node;

std::optional<Condition::Value> read_number(const Node& node) {
    const std::string text = node.text();
    const auto number = parse_typed_number<Level>(text);
    if (number && std::isfinite(*number)) return Condition::Value{text, *number};
    if (!text.empty()) node.error(fmt::format("'{}' is no number", text), "give one such as 2.5, with no unit");
    return std::nullopt;
}

std::optional<SignalRef> read_signal(const Node& node, const model::System& system) {
    const auto signals = look_up(node, system, find_signals);
    if (!signals) return std::nullopt;
    if (signals->size() > 1)
        node.error("a scan has this signal many times", "name one, such as " + signals->front().name);
    return signals->front();
}

std::optional<Condition::Value> read_other(const Node& node, const Condition& condition, const model::System& system) {
    const Mapping keys{node, "the other signal", scenario_keys().other};
    const auto signal = read_signal(keys["signal"], system);
    if (!signal) return std::nullopt;
    if (condition.signal && condition.signal->name == signal->name)
        keys["signal"].error("this compares a signal with itself", "name another");
    const auto times = read_number(keys["times"]);
    const auto plus = read_number(keys["plus"]);
    return Condition::Value{signal->name + (times ? " times " + times->text : "") + (plus ? " plus " + plus->text : ""),
                            NAN, 0, Condition::Other{*signal, times ? times->level : 1, plus ? plus->level : 0}};
}

std::optional<Condition::Value> read_bound(const Node& node, const Condition& condition, const model::System& system) {
    if (node.is_mapping()) return read_other(node, condition, system);
    auto bound = read_number(node);
    if (bound && condition.signal) bound->level = level_of_physical(*condition.signal->signal, bound->level);
    return bound;
}

std::optional<Condition::Value> read_tolerance(const Node& node, const Condition& condition) {
    auto tolerance = read_number(node);
    if (!tolerance || tolerance->level == 0) return std::nullopt;
    if (condition.signal) tolerance->level = level_of_span(*condition.signal->signal, tolerance->level);
    tolerance->level = std::abs(tolerance->level) * (1 + 1e-9L);
    return tolerance;
}

std::optional<Condition::Value> read_compared(const Node& node, const Condition& condition,
                                              const model::System& system) {
    if (!node) return std::nullopt;
    if (node.is_mapping()) return read_other(node, condition, system);
    const auto number = parse_typed_number<Level>(node.text());
    Condition::Value value{node.text(), number.value_or(NAN)};
    if (!condition.signal) return value;
    const can::dbc::Signal& signal = *condition.signal->signal;
    value.raw = model::read_value(node, signal).value_or(0) & can::detail::low_bits(signal.layout.bits);
    value.level = number ? level_of_physical(signal, *number) : level_of_raw(signal, value.raw);
    return value;
}

/// Refuses a comparison that every value of the signal meets, or none.
void check_bounds(const Mapping& keys, const Condition& condition) {
    const can::dbc::Signal& signal = *condition.signal->signal;
    if (signal.layout.coding == can::detail::Coding::ieee_float) return;
    auto first = static_cast<std::uint64_t>(can::detail::lowest_raw(signal.layout));
    auto last = can::detail::highest_raw(signal.layout);
    if (signal.layout.factor < 0) std::swap(first, last);
    const Level lowest = level_of_raw(signal, first);
    const Level highest = level_of_raw(signal, last);
    const auto refuse = [&](const char* key) {
        keys[key].error(
            "this bound tells no value from another",
            fmt::format("the signal goes from {} to {}", show_number(signal, first), show_number(signal, last)));
    };
    if (condition.above && (condition.above->level < lowest || condition.above->level >= highest)) refuse("above");
    if (condition.below && (condition.below->level <= lowest || condition.below->level > highest)) refuse("below");
}

void check_counter(const Mapping& keys, const Condition& condition) {
    constexpr std::array words{"state",   "backend", "device", "dispatch",     "interface", "realtime",
                               "receive", "roudi",   "system", "virtual_time", "mode"};
    const std::string last = condition.counter.substr(condition.counter.rfind('.') + 1);
    const bool is_number = std::ranges::count(words, last) == 0;
    for (const char* key : {"is", "is_not"}) {
        if (is_number) static_cast<void>(read_number(keys[key]));
        if (last == "state")
            static_cast<void>(keys[key].index_in({"active", "warning", "passive", "off", "down", "unplugged"}));
    }
    if (!is_number && (condition.above || condition.below || condition.rises_by))
        keys["counter"].error("this counter is a word, not a number", "compare it by 'is' or 'is_not'");
    if (condition.rises_by && condition.rises_by->level <= 0)
        keys["rises_by"].error("'rises_by' means at least so much, which always holds",
                               "for no rise, write 'never' with 'rises_by: 1'");
    if (condition.counter.find_first_of("\r\n") != std::string::npos)
        keys["counter"].error("a counter's name is one line", "write it as in tasks.warn.runs");
}

void read_field(const Mapping& keys, const model::System& system, Condition& condition) {
    condition.field = look_up(keys["field"], system, find_field);
    condition.counter = keys["field"].text();
    for (const char* key : {"is", "is_not"}) {
        if (!keys[key].is_mapping() && keys[key].text() != "invalid") static_cast<void>(read_number(keys[key]));
    }
}

/// Of the keys that make sense only beside another.
bool check_companions(const Mapping& keys, const Condition& condition) {
    const bool has_other = std::ranges::any_of(std::array{"is", "is_not", "above", "below"},
                                               [&](const char* key) { return keys[key].is_mapping(); });
    if (keys["data"] && !keys["message"]) {
        keys["data"].error("only a 'message' has 'data'", "write {message: vehicle.0x7A8, data: \"01 ..\"}");
    } else if (keys["lag"] && !has_other) {
        keys["lag"].error("'lag' is for a comparison with another signal", "write 'is: {signal: S}', or remove it");
    } else if (condition.lag > longest_lag) {
        keys["lag"].error("that is no lag", "give at most 10s");
    } else if (keys["counter"] && has_other) {
        keys["counter"].error("a counter is read too seldom to be compared with a signal", "give a number");
    } else {
        return true;
    }
    return false;
}

}  // namespace

std::optional<MessageRef> read_message(const Node& node, const model::System& system, bool takes_scan) {
    const auto messages = look_up(node, system, find_messages_or_id);
    if (!messages) return std::nullopt;
    if (messages->size() > 1 && !takes_scan)
        node.error("this takes one message, not a scan", "name one, such as " + messages->front().name);
    return *std::ranges::max_element(*messages, {}, [](const MessageRef& each) {
        return can::arbitration_key(each.message->id, each.message->extended);
    });
}

Condition read_condition(const Node& node, const Mapping& keys, const model::System& system) {
    Condition condition{.message = read_message(keys["message"], system),
                        .counter = keys["counter"].text(),
                        .location = keys["counter"].location()};
    condition.signal = read_signal(keys["signal"], system);
    if (condition.signal) condition.message = condition.signal->of;
    condition.is = read_compared(keys["is"], condition, system);
    condition.is_not = read_compared(keys["is_not"], condition, system);
    condition.above = read_bound(keys["above"], condition, system);
    condition.below = read_bound(keys["below"], condition, system);
    condition.lag = keys["lag"].duration_or_zero();
    if (keys["data"]) condition.data = read_pattern(keys["data"]);
    condition.rises_by = read_number(keys["rises_by"]);
    condition.tolerance = read_tolerance(keys["tolerance"], condition);

    const auto given = [&](std::initializer_list<const char*> names) {
        return std::ranges::count_if(names, [&](const char* name) { return static_cast<bool>(keys[name]); });
    };
    const bool compares = given({"is", "is_not", "above", "below", "rises_by"}) > 0;
    if (keys.has_unknown_key() || !check_companions(keys, condition)) return condition;
    if (given({"signal", "message", "counter", "field", "mode"}) != 1) {
        node.error("this needs one of 'signal', 'message', 'counter', 'field' and 'mode'",
                   "write {signal: vehicle.Warning.State, is: 1}");
    } else if (keys["mode"]) {
        if (compares) node.error("a mode is compared with nothing", "write {mode: active}, under 'expect' or 'never'");
        static_cast<void>(read_mode(keys["mode"], system));
        condition = {.counter = "the mode", .is_mode = true, .is = Condition::Value{keys["mode"].text(), NAN}};
    } else if (keys["message"] && compares) {
        node.error("a message has no value to compare", "name a 'signal' instead");
    } else if (!keys["message"] && !compares) {
        node.error("this compares with nothing", "add 'is', 'is_not', 'above' or 'below'");
    } else if (keys["rises_by"] && !keys["counter"]) {
        keys["rises_by"].error("only a counter has 'rises_by'", "use 'above'");
    } else if (condition.above && condition.below && condition.above->level >= condition.below->level) {
        keys["below"].error("no value is both above the one and below the other", "swap them, or use two steps");
    } else if (given({"is"}) > 0 && given({"is_not", "above", "below"}) > 0) {
        keys["is"].error("'is' leaves nothing for another comparison", "remove one of them");
    } else if (condition.signal) {
        check_bounds(keys, condition);
    } else if (keys["field"]) {
        read_field(keys, system, condition);
    } else if (keys["counter"]) {
        check_counter(keys, condition);
    }
    return condition;
}

}  // namespace executor::hil
