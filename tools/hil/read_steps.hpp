#pragma once

#include <map>

#include "tools/hil/scenario.hpp"

namespace executor::hil {

/// Reads the steps of one scenario, with the shared ones in place of each `do`. Threads: one.
class StepReader {
public:
    struct Read {
        Step step;
        model::Node node;
    };

    StepReader(const Scenario& scenario, model::Diagnostics& diagnostics)
        : scenario_{scenario}, diagnostics_{diagnostics} {}

    /// Takes the `shared` steps of a file, and those that it includes.
    void add_shared(const model::Mapping& file);
    /// Each expectation also verifies the ids in `requirement`.
    [[nodiscard]] std::vector<Read> read(const model::Node& steps, const std::optional<model::Node>& requirement);
    /// Reports a variable that none of the files has, since each value would then give the same.
    void check_use(const std::string& variable, const model::Node& at) const;

private:
    /// What the steps within a `do` inherit.
    struct Caller {
        std::vector<std::string> names{};
        std::vector<std::string> requirements{};
        int line = 0;
    };

    void include(const model::Node& name);
    void read_step(const model::Node& node, Caller caller, std::vector<Read>& steps);
    void read_shared(const model::Mapping& keys, Caller caller, std::vector<Read>& steps);

    const Scenario& scenario_;
    model::Diagnostics& diagnostics_;
    std::map<std::string, model::Node> shared_;
    std::vector<std::shared_ptr<const model::SourceFile>> files_;
    std::size_t visits_ = 0;
};

/// One case of a sweep.
struct Case {
    model::Scope scope;
    std::string text;  ///< such as "speed=50, gap=20"
};

/// Every combination of the variables' values, or the cases as they are listed. None after a mistake.
[[nodiscard]] std::vector<Case> read_cases(const model::Node& sweep);

}  // namespace executor::hil
