#pragma once

#include <map>

#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// Reads each system file once, however many scenarios name it. Threads: one.
class ScenarioReader {
public:
    struct Options {
        std::filesystem::path variant{};  ///< a system file in place of the one that each scenario names
        bool is_for_recording = false;    ///< whose length gives the watches their time
    };

    ScenarioReader(model::Diagnostics& diagnostics, Options options)
        : options_{std::move(options)}, diagnostics_{diagnostics} {}

    /// The scenario in a file, each case of its sweep, or those derived from a system file. Nothing after a mistake,
    /// and for a file that only shares steps.
    [[nodiscard]] std::vector<Scenario> read(const std::filesystem::path& path);
    /// All but the steps. It has no system after a mistake in that. With no `system`, it takes the one that it names.
    [[nodiscard]] Scenario read_opening(const model::Node& root, std::shared_ptr<const model::System> system = {});

private:
    std::shared_ptr<const model::System> load_system(const std::filesystem::path& path);
    std::shared_ptr<const model::System> read_subject(const model::Node& root, const model::Mapping& keys);
    Scenario read_scenario(const model::Node& root, std::shared_ptr<const model::System> system);
    std::vector<Scenario> read_sweep(const model::Node& root);

    Options options_;
    model::Diagnostics& diagnostics_;
    std::map<std::filesystem::path, std::shared_ptr<const model::System>> systems_;
};

}  // namespace executor::hil
