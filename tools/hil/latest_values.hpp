#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "tools/hil/rig.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// What each signal of a system's DBC files was in its latest frame, and how it changed shortly before. Threads: one.
class LatestValues {
public:
    struct Value {
        std::uint64_t raw;
        Duration time;
    };

    explicit LatestValues(const model::System& system) : system_{system}, channels_(system.channels.size()) {}

    void see(const BusFrame& seen);
    /// For of(), until its next frame.
    void assume(const SignalRef& signal, Value value);
    [[nodiscard]] std::optional<Value> of(const SignalRef& signal) const;
    /// The values that its frames gave it between those times, each with its start. Valid until the next frame.
    [[nodiscard]] std::span<const Value> during(const SignalRef& signal, Duration from, Duration to) const;

private:
    struct History {
        std::optional<Value> latest;
        std::vector<Value> changes;  // back to the longest lag, at least
    };
    using Values = std::vector<History>;
    struct Channel {
        std::unordered_map<const can::dbc::Message*, Values> messages;
        std::unordered_map<std::uint32_t, std::vector<std::pair<const can::dbc::Message*, Values*>>> by_key;
    };

    Values& values_of(std::size_t channel, const can::dbc::Message& message);
    [[nodiscard]] const History* history_of(const SignalRef& signal) const;
    static void add(History& history, Value value);

    const model::System& system_;
    std::vector<Channel> channels_;
};

}  // namespace executor::hil
