#include "tools/hil/meter.hpp"

#include <fmt/format.h>

#include <cmath>

#include "can/codec/decoder.hpp"
#include "src/support/text.hpp"
#include "tools/hil/values.hpp"

namespace executor::hil {

Meter::Meter(const Condition& condition, Other other, const Check::Context& context)
    : condition_{condition},
      other_{other},
      system_{context.system},
      latest_{context.latest},
      began_{context.outcome.began} {}

std::span<const LatestValues::Value> Meter::values_of(const SignalRef& other) const {
    return latest_.during(other, compared_at_ - condition_.lag, compared_at_);
}

bool Meter::can_compare(Duration now) {
    compared_at_ = now;
    const auto lacking = std::ranges::find_if(others_, [&](const SignalRef* other) {
        const auto latest = latest_.of(*other);
        return !latest || values_of(*other).empty() ||
               (other_ == Other::any_fresh_value && is_overdue(system_, *other, now - latest->time));
    });
    missing_ = lacking != others_.end() ? *lacking : nullptr;
    if (missing_ == nullptr && !others_.empty()) beside_ = values_of(*others_[0]).back().raw;
    return missing_ == nullptr;
}

std::optional<Meter::Sample> Meter::see(const BusFrame& seen) {
    if (!condition_.message) return std::nullopt;
    const bool wants_bytes = condition_.data.has_value();
    if (!condition_.message->matches(seen.channel, seen.frame)) return std::nullopt;
    if (!wants_bytes && seen.frame.length < condition_.message->message->length) {
        frame_ = seen.frame;
        return Sample{Sample::Kind::short_frame};
    }
    const auto raw = condition_.signal ? raw_in(*condition_.signal, seen) : 0;
    if (!raw || !can_compare(seen.time())) return std::nullopt;
    frame_ = seen.frame;
    raw_ = *raw;
    if (!condition_.signal)
        return Sample{.holds = !wants_bytes || condition_.data->matches({frame_.data.data(), frame_.length}),
                      .level = 1};
    const Level level = level_of_raw(*condition_.signal->signal, raw_);
    return Sample{.holds = holds(level), .level = level};
}

std::optional<Meter::Sample> Meter::read(const std::string& text, Duration now) {
    if (!can_compare(std::max(now, began_))) return std::nullopt;
    text_ = text;
    const Level level = parse_number<Level>(text).value_or(NAN);
    if (!first_) first_ = level;
    // An invalid sample meets only what asks about that.
    if (condition_.field && text == "invalid" && !(condition_.is && condition_.is->text == text))
        return Sample{.kind = Sample::Kind::invalid, .level = level};
    return Sample{.holds = holds(level), .level = level};
}

bool Meter::is_equal(Level level, const Condition::Value& value, Level wanted) const {
    if (condition_.tolerance && std::abs(level - wanted) <= condition_.tolerance->level) return true;
    if (!condition_.signal) return level == wanted || (!value.other && value.text == text_);
    if (!value.other) return value.raw == raw_;
    return level ==
           (condition_.signal->signal->layout.coding == can::detail::Coding::ieee_float ? wanted : std::round(wanted));
}

template <class Compare>
bool Meter::meets(const std::optional<Condition::Value>& value, const Compare& compare) const {
    if (!value) return true;
    if (!value->other) return compare(value->level);
    const auto with_other = [&](const LatestValues::Value& change) {
        const auto& [other, times, plus] = *value->other;
        const Level number = number_of(*other.signal, change.raw) * times + plus;
        if (condition_.signal) return compare(level_of_physical(*condition_.signal->signal, number));
        // As the field would show that number.
        const bool is_single = condition_.field->scalar == "f32";
        return compare(parse_number<Level>(is_single ? fmt::to_string(static_cast<float>(number))
                                                     : fmt::to_string(static_cast<double>(number)))
                           .value_or(NAN));
    };
    const auto changes = values_of(value->other->signal);
    return other_ == Other::each_value ? std::ranges::all_of(changes, with_other)
                                       : std::ranges::any_of(changes, with_other);
}

bool Meter::holds(Level level) const {
    return meets(condition_.is, [&](Level wanted) { return is_equal(level, *condition_.is, wanted); }) &&
           meets(condition_.is_not, [&](Level wanted) { return !is_equal(level, *condition_.is_not, wanted); }) &&
           meets(condition_.above, [&](Level bound) { return level > bound; }) &&
           meets(condition_.below, [&](Level bound) { return level < bound; }) &&
           meets(condition_.rises_by, [&](Level rise) { return level >= first_.value_or(0) + rise; });
}

const SignalRef* Meter::missing() const {
    const auto unseen = std::ranges::find_if(others_, [&](const SignalRef* other) { return !latest_.of(*other); });
    return unseen != others_.end() ? *unseen : missing_;
}

std::string Meter::number() const { return condition_.signal ? show_number(*condition_.signal->signal, raw_) : text_; }

std::string Meter::text() const {
    if (condition_.data) return frame_.length > 0 ? format_hex_bytes({frame_.data.data(), frame_.length}) : "no bytes";
    if (condition_.message && frame_.length < condition_.message->message->length)
        return fmt::format("a frame of {} bytes instead of {}", frame_.length, condition_.message->message->length);
    if (condition_.message && !condition_.signal) return "a frame";
    std::string text = condition_.signal ? show_value(*condition_.signal->signal, raw_) : text_;
    if (beside_) text += " beside " + show_value(*others_[0]->signal, *beside_);
    return text;
}

const std::string& subject_of(const Condition& condition) {
    return condition.signal ? condition.signal->name
                            : (condition.message ? condition.message->name : condition.counter);
}

std::string describe(const Condition& condition, std::string_view adverb) {
    std::vector<std::string> parts;
    const std::string tolerance = condition.tolerance ? " +/- " + condition.tolerance->text : "";
    if (condition.is) parts.push_back(condition.is->text + tolerance);
    if (condition.is_not) parts.push_back("other than " + condition.is_not->text + tolerance);
    if (condition.above) parts.push_back("above " + condition.above->text);
    if (condition.below) parts.push_back("below " + condition.below->text);
    if (condition.rises_by) parts.push_back("up by at least " + condition.rises_by->text);
    if (condition.data) parts.push_back(condition.data->text);
    if (parts.empty()) parts.emplace_back("sent");
    return fmt::format(
        "{} is {}{}{}{}", subject_of(condition), adverb, adverb.empty() ? "" : " ", fmt::join(parts, " and "),
        condition.lag > Duration::zero() ? " with a lag of up to " + format_duration(condition.lag) : "");
}

}  // namespace executor::hil
