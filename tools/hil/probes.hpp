#pragma once

#include <deque>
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
        const FieldRef* field = nullptr;  ///< null for the mode
    };

    /// `program` may be null, and then nothing is seen.
    Probes(const model::System& system, Program* program) : system_{system}, program_{program} {}

    /// Has the program keep the latest sample of each small topic, so that a field which is added later has a value.
    void keep_latest_samples();
    /// Returns whether it is new.
    bool add(const FieldRef& field);
    /// The values since the last time, in the order of time.
    [[nodiscard]] Result<std::vector<Value>> read();
    /// The last value that was read of a field, or with none of the mode.
    [[nodiscard]] std::optional<Value> latest(const std::optional<FieldRef>& field, Duration now) const;
    /// All that the system was in since the read before the last. None if that is not known.
    [[nodiscard]] model::ModeSet recent_modes() const noexcept { return recent_modes_; }

private:
    const model::System& system_;
    Program* program_;
    std::deque<FieldRef> fields_;
    std::vector<std::optional<Value>> latest_;
    std::size_t mode_ = 0;
    model::ModeSet recent_modes_ = 0;
};

}  // namespace executor::hil
