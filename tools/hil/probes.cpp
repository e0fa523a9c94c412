#include "tools/hil/probes.hpp"

#include <fmt/core.h>

#include "src/support/text.hpp"
#include "tools/hil/fields.hpp"

namespace executor::hil {

Probes::Probes(const Scenario& scenario, Program* program) : system_{*scenario.system}, program_{program} {
    for (const Step& step : scenario.steps) {
        const auto* expectation = std::get_if<Expectation>(&step.action);
        if (program == nullptr || expectation == nullptr || !expectation->condition.field) continue;
        const FieldRef& field = *expectation->condition.field;
        if (std::ranges::count(fields_, field) > 0) continue;
        fields_.push_back(field);
        std::string order =
            fmt::format("probe {} {} {}", field.topic, field.offset, model::size_of_scalar(field.scalar));
        for (const auto& [count, index] : field.in_lists) order += fmt::format(" {} {}", count, index);
        program->tell(order + "\n");
    }
    latest_.resize(fields_.size());
}

Result<void> Probes::read(const Visit& visit) {
    if (program_ == nullptr || (fields_.empty() && system_.modes.empty())) return {};
    recent_modes_ = model::ModeSet{1} << mode_;
    program_->tell("probes\n");
    while (true) {
        auto line = program_->listen();
        EXECUTOR_TRY(line);
        if (*line == "end") return {};
        const std::string_view source = take_until(*line, ' ');
        const auto time = can::parse_seconds(take_until(*line, ' '));
        const auto number = parse_number<std::uint64_t>(*line);
        const auto field = parse_number<std::size_t>(source);
        if (!time || (field ? *field >= fields_.size() : number.value_or(UINT64_MAX) >= system_.modes.size()))
            return Error{"the program reports a value that was not asked for", "build it from this system file"};
        if (field) {
            latest_[*field] = {number ? model::scalar_text(fields_[*field].scalar, *number) : "invalid", *time};
            visit(&fields_[*field], latest_[*field]->text, *time);
        } else {
            recent_modes_ |= model::ModeSet{1} << (mode_ = *number);
            visit(nullptr, system_.modes[mode_].name, *time);
        }
    }
}

std::optional<Probes::Value> Probes::latest(const Condition& condition, Duration now) const {
    if (condition.is_mode) return Value{system_.modes[mode_].name, now};
    return latest_[static_cast<std::size_t>(std::ranges::find(fields_, *condition.field) - fields_.begin())];
}

}  // namespace executor::hil
