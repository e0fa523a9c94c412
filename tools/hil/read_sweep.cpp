#include <fmt/format.h>

#include <cmath>

#include "src/support/text.hpp"
#include "tools/hil/read_steps.hpp"
#include "tools/hil/scenario_keys.hpp"

namespace executor::hil {
namespace {

constexpr std::size_t most_cases = 10'000;

void refuse_size(const model::Node& node) {
    node.error(fmt::format("this sweep has more than {} cases", most_cases), "give fewer values, or split the file");
}

void assign(Case& one, const std::string& name, const std::string& value) {
    one.scope.variables[name] = value;
    one.text += fmt::format("{}{}={}", one.text.empty() ? "" : ", ", name, value);
}

std::vector<std::string> read_range(const model::Node& node) {
    const model::Mapping keys{node, "a range", scenario_keys().range};
    const auto number = [&](const char* key) {
        const auto value = parse_typed_number<double>(keys[key].text("1"));
        if (!value || !std::isfinite(*value))
            keys[key].error("this is no number", "give one with no unit, or list the values");
        return value.value_or(NAN);
    };
    const double from = number("from");
    const double to = number("to");
    const double step = number("step");
    if (!keys["from"] || !keys["to"] || !keys["step"] || !std::isfinite(from + to + step)) return {};
    const double steps = (to - from) / step;
    if (step == 0 || steps < 0) keys["step"].error("this step does not lead from 'from' to 'to'", "check its sign");
    if (step != 0 && steps >= most_cases) refuse_size(node);
    std::vector<std::string> values;
    // With the digits that were meant, so that 0.1 three times is 0.3.
    for (int i = 0; steps < most_cases && i <= steps + 1e-9; ++i) {
        const double value = from + i * step;
        values.push_back(fmt::format("{:.12g}", std::abs(value) < std::abs(step) * 1e-9 ? 0 : value));
    }
    return values;
}

std::vector<std::string> read_values(const model::Entry& entry) {
    if (entry.value.is_mapping()) return read_range(entry.value);
    std::vector<std::string> values;
    for (const model::Node& item : entry.value.items()) values.push_back(item.text());
    if (values.empty()) entry.key.error("this has no values", "list them, as in [50, 80]");
    return values;
}

std::vector<Case> combine(const model::Node& node) {
    const std::vector<model::Entry> entries = node.entries();
    std::vector<Case> cases(1);
    if (entries.empty() && node.is_mapping()) node.error("this names no variable", "write {speed: [50, 80]}");
    for (const model::Entry& entry : entries) {
        const std::vector<std::string> values = read_values(entry);
        if (cases.size() * values.size() > most_cases) return refuse_size(node), std::vector<Case>{};
        std::vector<Case> longer;
        for (const Case& one : cases) {
            for (const std::string& value : values) assign(longer.emplace_back(one), entry.identifier(), value);
        }
        cases = std::move(longer);
    }
    return entries.empty() ? std::vector<Case>{} : cases;
}

}  // namespace

std::vector<Case> read_cases(const model::Node& sweep) {
    std::vector<Case> cases;
    if (sweep.items().empty()) sweep.error("this sweep is empty", "write {speed: [50, 80]}, or remove it");
    for (const model::Node& item : sweep.items()) {
        std::ranges::move(combine(item), std::back_inserter(cases));
        if (cases.size() > most_cases) return refuse_size(sweep), std::vector<Case>{};
    }
    return cases;
}

}  // namespace executor::hil
