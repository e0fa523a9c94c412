#pragma once

#include <string>

#include "tools/hil/checks.hpp"

namespace executor::hil {

/// Says of each frame or value whether it meets a condition. They come in the order of time. Threads: one.
class Meter {
public:
    struct Sample {
        enum class Kind : std::uint8_t { value, invalid, short_frame };

        Kind kind{};
        bool holds = false;  ///< only a value can
        Level level = 0;
    };

    /// How another signal counts. With a `lag`, it has several values.
    enum class Other : std::uint8_t {
        each_value,
        any_value,
        any_fresh_value  ///< for an answer, which no watch on the other's frames stands behind
    };

    Meter(const Condition& condition, Other other, const Check::Context& context);

    /// Nothing if it is another frame, or there is nothing to compare it with yet.
    [[nodiscard]] std::optional<Sample> see(const BusFrame& seen);
    /// A value of its counter, its field or the mode.
    [[nodiscard]] std::optional<Sample> read(const std::string& text, Duration now);

    /// The latest sample, and what it was compared with.
    [[nodiscard]] std::string text() const;
    /// The latest sample, with no label or unit.
    [[nodiscard]] std::string number() const;
    /// A signal to compare with that had no value for the latest sample, or has had none at all; or null.
    [[nodiscard]] const SignalRef* missing() const;

private:
    [[nodiscard]] bool can_compare(Duration now);
    [[nodiscard]] std::span<const LatestValues::Value> values_of(const SignalRef& other) const;
    [[nodiscard]] bool holds(Level level) const;
    [[nodiscard]] bool is_equal(Level level, const Condition::Value& value, Level wanted) const;
    template <class Compare>
    [[nodiscard]] bool meets(const std::optional<Condition::Value>& value, const Compare& compare) const;

    const Condition& condition_;
    Other other_;
    const model::System& system_;
    const LatestValues& latest_;
    Duration began_;
    std::vector<const SignalRef*> others_ = condition_.other_signals();
    const SignalRef* missing_ = nullptr;
    Duration compared_at_{};
    std::optional<std::uint64_t> beside_;  // the first of the others, then
    std::optional<Level> first_;
    can::Frame frame_{};  // these three: the latest sample
    std::uint64_t raw_ = 0;
    std::string text_;
};

/// Its signal, message, counter or field, or the mode.
[[nodiscard]] const std::string& subject_of(const Condition& condition);
/// Such as "vehicle.Speed.Speed is never above 50", with that `adverb`.
[[nodiscard]] std::string describe(const Condition& condition, std::string_view adverb = {});

}  // namespace executor::hil
