#include "tools/hil/probes.hpp"

#include <fmt/core.h>

#include "src/support/text.hpp"
#include "tools/hil/fields.hpp"

namespace executor::hil {

void Probes::keep_latest_samples() {
    constexpr std::size_t largest_kept = 16384;  // since its writer copies it
    for (const model::Edge& edge : system_.edges) {
        if (program_ != nullptr && edge.is_shared() && system_.types[edge.type].size <= largest_kept)
            program_->tell(fmt::format("keep {}\n", edge.name));
    }
}

bool Probes::add(const FieldRef& field) {
    if (program_ == nullptr || std::ranges::count(fields_, field) > 0) return false;
    fields_.push_back(field);
    latest_.emplace_back();
    std::string order = fmt::format("probe {} {} {}", field.topic, field.offset, model::size_of_scalar(field.scalar));
    for (const auto& [count, index] : field.in_lists) order += fmt::format(" {} {}", count, index);
    program_->tell(order + "\n");
    return true;
}

Result<std::vector<Probes::Value>> Probes::read() {
    std::vector<Value> values;
    if (program_ == nullptr || (fields_.empty() && system_.modes.empty())) return values;
    recent_modes_ = model::ModeSet{1} << mode_;
    program_->tell("probes\n");
    while (true) {
        auto line = program_->listen();
        EXECUTOR_TRY(line);
        if (*line == "end") break;
        const std::string_view source = take_until(*line, ' ');
        const auto time = can::parse_seconds(take_until(*line, ' '));
        const auto number = parse_number<std::uint64_t>(*line);
        const auto field = parse_number<std::size_t>(source);
        if (!time || (field ? *field >= fields_.size() : number.value_or(UINT64_MAX) >= system_.modes.size()))
            return Error{"the program reports a value that was not asked for", "build it from this system file"};
        if (field) {
            const FieldRef& probed = fields_[*field];
            latest_[*field] = values.emplace_back(
                Value{number ? model::scalar_text(probed.scalar, *number) : "invalid", *time, &probed});
        } else {
            recent_modes_ |= model::ModeSet{1} << (mode_ = *number);
            values.push_back({system_.modes[mode_].name, *time});
        }
    }
    std::ranges::stable_sort(values, {}, &Value::time);
    return values;
}

std::optional<Probes::Value> Probes::latest(const std::optional<FieldRef>& field, Duration now) const {
    if (!field) return Value{system_.modes[mode_].name, now};
    return latest_[static_cast<std::size_t>(std::ranges::find(fields_, *field) - fields_.begin())];
}

}  // namespace executor::hil
