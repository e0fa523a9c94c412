#pragma once

#include <span>
#include <string_view>

#include "src/runtime/parameter_set.hpp"

namespace executor::runtime {

/// Changes live parameters, which are named TASK.PARAMETER. Threads: any ordinary one. Realtime: unsafe.
class ITuner {
public:
    struct Change {
        std::string_view name;
        std::string_view value;
    };

    virtual ~ITuner() = default;
    [[nodiscard]] virtual OwnedValue value_of(ParameterSet::Place place) = 0;
    [[nodiscard]] virtual Result<void> check(const Change& change) = 0;
    /// All or none. Those of one task reach it together.
    virtual Result<void> apply(std::span<const Change> changes) = 0;
};

}  // namespace executor::runtime
