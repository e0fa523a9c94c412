#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <executor/core/time.hpp>

#include "src/core/result.hpp"
#include "tools/chart/chart.hpp"

/// What running a scenario showed, and the reports of that. Threads: any.
namespace executor::hil {

/// In rising order of weight. A scenario that expects nothing only `ran`.
enum class Verdict : std::uint8_t { passed, ran, skipped, failed };

struct StepOutcome {
    std::string name;
    int line = 0;
    std::string file{};  ///< if it is not the scenario's
    std::vector<std::string> requirements{};
    bool is_expectation = false;
    bool is_fault = false;
    bool is_open = false;  ///< a watch that has no verdict yet
    Verdict verdict = Verdict::passed;
    Duration began{};
    Duration ended{};
    Duration decided{};
    std::string expected{};
    std::string seen{};                    ///< or why it was skipped
    std::string plot{};                    ///< a title
    std::vector<std::uint8_t> response{};  ///< to a request
};

struct Outcome {
    std::string name;
    std::string file;
    bool is_derived = false;  ///< so that there is no such file
    std::string way{};
    std::deque<StepOutcome> steps{};
    std::optional<Error> error{};  ///< that kept it from its end
    std::vector<std::string> notes{};
    std::string output{};  ///< of the program
    std::string log{};     ///< the file that was kept
    Duration length{};
    Duration took{};  ///< on the real clock, from the program's being ready
    std::vector<chart::Chart> charts{};

    [[nodiscard]] Verdict verdict() const noexcept {
        const bool expects = std::ranges::any_of(steps, &StepOutcome::is_expectation);
        Verdict worst = error ? Verdict::failed : (expects ? Verdict::passed : Verdict::ran);
        for (const StepOutcome& step : steps) worst = std::max(worst, step.verdict);
        return worst;
    }
};

/// An id, with the expectations that verify it.
struct Requirement {
    std::string id;
    Verdict verdict = Verdict::passed;  ///< the worst of theirs; failed if a scenario did not get to its end
    std::vector<std::pair<const Outcome*, const StepOutcome*>> evidence{};
};

/// In the order in which they first appear.
[[nodiscard]] std::vector<Requirement> requirements_of(const std::vector<Outcome>& outcomes);
[[nodiscard]] std::string_view name_of(Verdict verdict) noexcept;
[[nodiscard]] std::string to_text(const Outcome& outcome, bool every_step);
[[nodiscard]] std::string to_text(const Outcome& outcome, const StepOutcome& step);
/// Nothing if there are none.
[[nodiscard]] std::string to_text(const std::vector<Requirement>& requirements);
/// "7 scenarios: 6 passed, 0 failed, 1 skipped"
[[nodiscard]] std::string summarise(const std::vector<Outcome>& outcomes);
[[nodiscard]] std::string to_junit(const std::vector<Outcome>& outcomes);
[[nodiscard]] std::string to_html(const std::vector<Outcome>& outcomes);

}  // namespace executor::hil
