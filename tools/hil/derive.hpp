#pragma once

#include <string>
#include <vector>

#include "tools/model/model.hpp"

/// Threads: any.
namespace executor::hil {

struct DerivedScenario {
    std::string name;  ///< of its file, with no extension
    std::string text;
};

/// One for each receive timeout, protected message and period. `system_file` is as the scenarios are to name it.
[[nodiscard]] std::vector<DerivedScenario> derive_scenarios(const model::System& system,
                                                            const std::string& system_file);

[[nodiscard]] inline Error nothing_to_derive() {
    return {"no scenario can be derived from this system", "it has no receive timeout, protection or period"};
}

}  // namespace executor::hil
