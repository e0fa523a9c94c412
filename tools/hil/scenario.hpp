#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "src/recording/event.hpp"
#include "tools/model/model.hpp"
#include "tools/model/yaml.hpp"

/// A checked scenario, with every name resolved. Times count from its start, or from their step's.
namespace executor::hil {

/// The length of what lasts until the scenario ends.
inline constexpr Duration to_the_end = std::chrono::hours{24 * 365 * 10};
/// Of a comparison with another signal.
inline constexpr Duration longest_lag = std::chrono::seconds{10};

struct MessageRef {
    std::string name;  ///< with its channel
    std::size_t channel = 0;
    const can::dbc::Message* message = nullptr;
    std::shared_ptr<const can::dbc::Message> made_up{};  ///< which that is, if it is named by its id

    [[nodiscard]] bool matches(std::size_t bus, const can::Frame& frame) const noexcept {
        return bus == channel && !frame.error && !frame.remote &&
               can::detail::MessageId{message->id, message->extended, message->id_mask}.matches(frame);
    }
    /// And is as long as the DBC says. No receiver would take a shorter one.
    [[nodiscard]] bool matches_whole(std::size_t bus, const can::Frame& frame) const noexcept {
        return matches(bus, frame) && frame.length >= message->length;
    }
};

struct SignalRef {
    std::string name;
    MessageRef of;
    const can::dbc::Signal* signal = nullptr;
};

/// A signal's raw values over time. The last one stays.
struct Curve {
    struct Point {
        Duration time;
        std::uint64_t raw;
    };

    SignalRef signal;
    std::vector<Point> points{};
    bool is_linear = false;
    bool starts_where_it_is = false;  ///< in place of the first point's value
};

struct Wait {
    Duration length{};
};

struct Play {
    std::vector<Curve> curves;
    std::filesystem::path file{};  ///< that they are from
};

struct FrameFault {
    enum class Kind : std::uint8_t { silence, corrupt, freeze, delay };

    Kind kind{};
    std::vector<MessageRef> messages{};
    Duration length = to_the_end;
    Duration delay{};
};

struct Flood {
    std::size_t channel = 0;
    can::Frame frame{};
    double load = 0;
    Duration length = to_the_end;
};

/// A frame that is given as bytes.
struct Send {
    std::size_t channel = 0;
    can::Frame frame{};
    Duration every{};  ///< zero: once
    Duration length = to_the_end;
};

struct BusOff {
    std::size_t channel = 0;
    Duration length = to_the_end;
};

struct StageFault {
    std::string stage;
    std::optional<Duration> takes{};  ///< nothing: it loses its device
    Duration length = to_the_end;
};

/// Changes of live parameters or of the mode, which the program makes at once.
struct Order {
    std::vector<can::Event> events;
};

/// Samples of a topic that another process would write.
struct Publication {
    std::size_t import = 0;
    std::optional<std::string> bytes{};  ///< nothing: they are invalid
    Duration every{};                    ///< zero: once
    Duration length = to_the_end;
};

/// A number within a topic's samples.
struct FieldRef {
    std::string topic;
    std::size_t offset = 0;
    std::string scalar{};                                ///< such as "f32"
    std::vector<std::array<std::size_t, 2>> in_lists{};  ///< as in a model::Part

    friend bool operator==(const FieldRef&, const FieldRef&) = default;
};

/// A value as it is compared. For a signal that is an integer on the bus, it counts steps, so nothing is rounded.
using Level = long double;  // which holds any 64-bit integer

/// Such as "62 F1 .. 01 ..".
struct BytePattern {
    std::string text{};
    std::vector<std::optional<std::uint8_t>> bytes{};
    bool is_open = false;  ///< more bytes may follow

    [[nodiscard]] bool matches(std::span<const std::uint8_t> seen) const {
        const auto fits = [](std::optional<std::uint8_t> wanted, std::uint8_t byte) {
            return wanted.value_or(byte) == byte;
        };
        return std::ranges::equal(bytes, is_open ? seen.first(std::min(bytes.size(), seen.size())) : seen, fits);
    }
};

/// About a signal, a message, a counter, a field or the mode. Every comparison that is given must hold.
struct Condition {
    /// Another signal's physical value, scaled.
    struct Other {
        SignalRef signal;
        Level times = 1;
        Level plus = 0;
    };
    struct Value {
        std::string text;
        Level level = 0;
        std::uint64_t raw = 0;  ///< of a signal
        std::optional<Other> other{};
    };

    std::optional<MessageRef> message{};
    std::optional<SignalRef> signal{};
    std::string counter{};
    model::Location location{};  ///< of the counter, whose name only the program can check
    /// With either of these, `counter` is only its name, and every value is seen.
    std::optional<FieldRef> field{};
    bool is_mode = false;
    std::optional<Value> is{};
    std::optional<Value> is_not{};
    std::optional<Value> above{};
    std::optional<Value> below{};
    std::optional<Value> rises_by{};
    std::optional<Value> tolerance{};
    Duration lag{};  ///< how long an earlier value of another signal still counts
    std::optional<BytePattern> data{};

    [[nodiscard]] bool is_probed() const noexcept { return field || is_mode; }
    [[nodiscard]] bool is_counter() const noexcept { return !counter.empty() && !is_probed(); }
    [[nodiscard]] std::vector<const SignalRef*> other_signals() const {
        std::vector<const SignalRef*> signals;
        for (const auto* value : {&is, &is_not, &above, &below}) {
            if (*value && (*value)->other) signals.push_back(&(*value)->other->signal);
        }
        return signals;
    }
};

struct Expectation {
    enum class Kind : std::uint8_t { expect, never, always, period, latency, protection, whenever };

    Kind kind{};
    Duration length = to_the_end;
    Condition condition{};
    std::optional<MessageRef> from{};  ///< of a latency, which ends at the condition's message
    Duration least{};                  ///< of a period or a latency
    Duration most{};                   ///< also of a `whenever`
    bool is_optional = false;          ///< skipped, if the message or the trigger never comes
    bool allows_silence = false;
    std::optional<Condition> trigger{};  ///< of a `whenever`, which the condition must follow

    [[nodiscard]] std::vector<const Condition*> conditions() const {
        return trigger ? std::vector{&*trigger, &condition} : std::vector{&condition};
    }
};

/// An exchange with a UDS server. It passes if the response is as expected.
struct Request {
    enum class Kind : std::uint8_t { plain, unlock, fault };

    Kind kind{};
    std::size_t channel = 0;
    can::detail::UdsConfig server{};
    Duration within{};
    std::string expected{};  ///< in words
    std::vector<std::uint8_t> bytes{};
    bool is_functional = false;
    std::optional<BytePattern> answer{};  ///< nothing: no response
    bool is_suppressed = false;           ///< that answer is due only after "response pending", and else none
    /// A fault is read again until any of `bits` is set, or with `wants_bits` false until none is.
    std::uint32_t code = 0;
    std::uint8_t bits = 0;
    bool wants_bits = true;
};

struct Step {
    std::string name;
    int line = 0;
    std::variant<Wait, Play, Send, FrameFault, Flood, BusOff, StageFault, Order, Publication, Expectation, Request>
        action{};
    std::vector<std::string> requirements{};

    template <class... Actions>
    [[nodiscard]] bool is_any_of() const noexcept {
        return (std::holds_alternative<Actions>(action) || ...);
    }
    [[nodiscard]] bool is_expectation() const noexcept {
        const auto* request = std::get_if<Request>(&action);
        return request != nullptr ? request->kind != Request::Kind::unlock
                                  : std::holds_alternative<Expectation>(action);
    }
    /// Whether it starts something that ends by itself, later.
    [[nodiscard]] bool starts_lasting_stimulus() const {
        const auto lasts = []<class Action>(const Action& each) {
            if constexpr (std::is_same_v<Action, Play>) {
                return std::ranges::any_of(each.curves, [](const Curve& curve) { return curve.points.size() > 1; });
            } else if constexpr (std::is_same_v<Action, Order> || std::is_same_v<Action, Request>) {
                return false;
            } else {
                return !std::is_same_v<Action, Wait> && !std::is_same_v<Action, Expectation> &&
                       each.length != to_the_end;
            }
        };
        return std::visit(lasts, action);
    }
};

struct Scenario {
    std::string name;
    std::filesystem::path file;
    std::shared_ptr<const model::System> system{};
    bool is_derived = false;  ///< so that there is no such file
    std::filesystem::path program{};
    std::string backend{};
    std::vector<std::string> settings{};  ///< TASK.PARAMETER=VALUE
    std::vector<std::pair<MessageRef, Duration>> cycles{};
    bool publishes = false;  ///< so that no real process can
    std::size_t number = 0;  ///< among the cases of a sweep, from 1
    std::vector<Step> steps{};
};

}  // namespace executor::hil
