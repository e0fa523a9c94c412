#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/hil/program.hpp"
#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// Every value of the mode, and of the fields that a scenario looks at. Threads: one.
class Probes {
public:
    struct Value {
        std::string text;
        Duration time;
    };
    /// `field` is null for the mode.
    using Visit = std::function<void(const FieldRef* field, const std::string& value, Duration time)>;

    /// `program` may be null, and then nothing is seen.
    Probes(const Scenario& scenario, Program* program);

    /// Calls `visit` for each value since the last time.
    Result<void> read(const Visit& visit);
    /// The last value that was read for a condition.
    [[nodiscard]] std::optional<Value> latest(const Condition& condition, Duration now) const;
    /// All that the system was in since the read before the last. None if that is not known.
    [[nodiscard]] model::ModeSet recent_modes() const noexcept { return recent_modes_; }

private:
    const model::System& system_;
    Program* program_;
    std::vector<FieldRef> fields_;
    std::vector<std::optional<Value>> latest_;
    std::size_t mode_ = 0;
    model::ModeSet recent_modes_ = 0;
};

}  // namespace executor::hil
