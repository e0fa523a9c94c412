#pragma once

#include <unordered_map>
#include <vector>

#include "tools/hil/rig.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// What each signal of a system's DBC files was in its latest frame. Threads: one.
class LatestValues {
public:
    struct Value {
        std::uint64_t raw;
        Duration time;
    };

    explicit LatestValues(const model::System& system) : system_{system}, channels_(system.channels.size()) {}

    void see(const BusFrame& seen);
    /// Until its next frame.
    void assume(const SignalRef& signal, Value value);
    [[nodiscard]] std::optional<Value> of(const SignalRef& signal) const;

private:
    using Values = std::vector<std::optional<Value>>;
    struct Channel {
        std::unordered_map<const can::dbc::Message*, Values> messages;
        std::unordered_map<std::uint32_t, std::vector<std::pair<const can::dbc::Message*, Values*>>> by_key;
    };

    Values& values_of(std::size_t channel, const can::dbc::Message& message);

    const model::System& system_;
    std::vector<Channel> channels_;
};

}  // namespace executor::hil
