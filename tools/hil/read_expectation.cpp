#include <fmt/core.h>

#include "tools/hil/readers.hpp"

namespace executor::hil {
namespace {

using model::Mapping;
using model::Node;

void read_period(const Node& node, const Mapping& keys, Expectation& expectation) {
    const Duration period = keys["is"].duration();
    if (static_cast<bool>(keys["is"]) == static_cast<bool>(keys["at_most"]))
        return node.error("a period needs 'is' or 'at_most'",
                          "write {message: vehicle.Warning, is: 100ms, jitter: 1ms}");
    const Duration jitter = keys["jitter"].duration_or_zero(period / 10);
    expectation.least = std::max(period - jitter, Duration::zero());
    expectation.most = keys["at_most"].duration(period) + jitter;
}

void read_whenever(const Node& node, const Mapping& keys, const model::System& system, Expectation& expectation) {
    expectation.trigger = read_condition(node, keys, system);
    expectation.most = keys["within"].duration();
    if (!keys["then"]) return;
    const Mapping then{keys["then"], "'then'", scenario_keys().condition};
    expectation.condition = read_condition(keys["then"], then, system);
    for (const Node& counter : {keys["counter"], then["counter"]}) {
        if (counter) counter.error("a counter is read too seldom for 'whenever'", "name a signal, a field or a mode");
    }
}

}  // namespace

Expectation read_expectation(const Node& node, Expectation::Kind kind, const model::System& system) {
    using Kind = Expectation::Kind;
    const ScenarioKeys& all = scenario_keys();
    const std::array sections{&all.expect,  &all.watch,      &all.watch,   &all.period,
                              &all.latency, &all.protection, &all.whenever};
    const Mapping keys{node, "this step", *sections[static_cast<std::size_t>(kind)]};
    Expectation expectation{kind, kind == Kind::expect ? keys["within"].duration() : keys["for"].duration(to_the_end)};
    expectation.is_optional = keys["optional"].boolean(false);
    expectation.allows_silence = keys["allow_silence"].boolean(expectation.is_optional && kind != Kind::whenever);
    if (kind <= Kind::always) {
        expectation.condition = read_condition(node, keys, system);
        if (kind == Kind::expect && !keys["counter"] && !keys.has_unknown_key())
            static_cast<void>(keys.require("within", "100ms"));
        if (kind == Kind::always && keys["message"] && !keys["data"])
            node.error("'always' cannot watch a message", "use 'period'");
        return expectation;
    }
    if (kind == Kind::whenever) {
        read_whenever(node, keys, system, expectation);
        return expectation;
    }
    auto& message = expectation.condition.message;
    message = read_message(keys[kind == Kind::latency ? "to" : "message"], system, kind == Kind::latency);
    if (kind == Kind::period) read_period(node, keys, expectation);
    if (kind == Kind::latency) {
        expectation.from = read_message(keys["from"], system, true);
        expectation.most = keys["at_most"].duration();
    }
    if (kind == Kind::protection && message && protection_of(system, *message) == nullptr)
        keys["message"].error(fmt::format("'{}' has no protection", message->name), "declare it in the system file");
    return expectation;
}

}  // namespace executor::hil
