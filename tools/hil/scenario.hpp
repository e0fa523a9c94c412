#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tools/model/model.hpp"

/// A checked scenario, with every name resolved. Times count from its start, or from their step's.
namespace executor::hil {

/// The length of what lasts until the scenario ends.
inline constexpr Duration to_the_end = std::chrono::hours{24 * 365 * 10};

struct MessageRef {
    std::string name;  ///< with its channel
    std::size_t channel = 0;
    const can::dbc::Message* message = nullptr;

    [[nodiscard]] bool matches(std::size_t bus, const can::Frame& frame) const noexcept {
        return bus == channel && !frame.error && !frame.remote &&
               can::detail::MessageId{message->id, message->extended, message->id_mask}.matches(frame);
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

struct BusOff {
    std::size_t channel = 0;
    Duration length = to_the_end;
};

struct StageFault {
    std::string stage;
    std::optional<Duration> takes{};  ///< nothing: it loses its device
    Duration length = to_the_end;
};

/// About a signal, a message or a counter. Every comparison that is given must hold.
struct Condition {
    struct Value {
        std::string text;
        double number = 0;
        std::uint64_t raw = 0;  ///< of a signal
    };

    std::optional<MessageRef> message{};
    std::optional<SignalRef> signal{};
    std::string counter{};
    model::Location location{};  ///< of the counter, whose name only the program can check
    std::optional<Value> is{};
    std::optional<Value> is_not{};
    std::optional<double> above{};
    std::optional<double> below{};
    std::optional<double> rises_by{};
    double tolerance = 0;
};

struct Expectation {
    enum class Kind : std::uint8_t { expect, never, always, period, latency, protection };

    Kind kind{};
    Duration length = to_the_end;
    Condition condition{};
    std::optional<MessageRef> from{};  ///< of a latency, which ends at the condition's message
    Duration least{};                  ///< of a period or a latency
    Duration most{};
    bool is_optional = false;  ///< skipped, if the message never comes
};

struct Step {
    std::string name;
    int line = 0;
    std::variant<Wait, Play, FrameFault, Flood, BusOff, StageFault, Expectation> action{};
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
    std::vector<Step> steps{};
};

/// The scenario in a file, or those derived from a system file. Nothing after a mistake. Threads: any.
[[nodiscard]] std::vector<Scenario> read_scenarios(const std::filesystem::path& path,
                                                   const std::filesystem::path& targets,
                                                   model::Diagnostics& diagnostics);

}  // namespace executor::hil
