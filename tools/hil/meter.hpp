#pragma once

#include <deque>
#include <string>

#include "tools/hil/latest_values.hpp"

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

    /// With a `lag`, another signal has several values. If `needs_all`, the condition must hold for each of them.
    Meter(const Condition& condition, bool needs_all, const LatestValues& latest);

    /// Nothing if it is another frame, or there is nothing to compare it with yet.
    [[nodiscard]] std::optional<Sample> see(const BusFrame& seen);
    /// A value of its counter, its field or the mode.
    [[nodiscard]] std::optional<Sample> read(const std::string& text, Duration now);

    /// The latest sample, and what it was compared with.
    [[nodiscard]] std::string text() const;
    /// The latest sample, with no label or unit.
    [[nodiscard]] std::string number() const;
    /// A signal to compare with that has had no value, or null.
    [[nodiscard]] const SignalRef* missing() const;

private:
    struct History {
        const Condition::Value* value;
        std::deque<LatestValues::Value> changes{};
    };

    [[nodiscard]] bool holds(Level level, Duration now);
    [[nodiscard]] bool is_equal(Level level, const Condition::Value& value, Level wanted) const;
    template <class Compare>
    [[nodiscard]] bool meets(const std::optional<Condition::Value>& value, const Compare& compare) const;
    void forget(History& history, Duration now) const;

    const Condition& condition_;
    bool needs_all_;
    std::vector<History> others_;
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
