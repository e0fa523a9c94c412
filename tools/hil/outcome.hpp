#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <executor/core/time.hpp>

#include "src/core/result.hpp"
#include "tools/hil/plot.hpp"

/// What running a scenario showed, and the reports of that. Threads: any.
namespace executor::hil {

/// In rising order of weight. A scenario that expects nothing only `ran`.
enum class Verdict : std::uint8_t { passed, ran, skipped, failed };

struct StepOutcome {
    std::string name;
    int line = 0;
    bool is_expectation = false;
    bool is_fault = false;
    Verdict verdict = Verdict::passed;
    Duration began{};
    Duration ended{};
    Duration decided{};
    std::string expected{};
    std::string seen{};  ///< or why it was skipped
    std::string plot{};  ///< a title
};

struct Outcome {
    std::string name;
    std::string file;
    bool is_derived = false;  ///< so that there is no such file
    std::string way{};
    std::vector<StepOutcome> steps{};
    std::optional<Error> error{};  ///< that kept it from its end
    std::vector<std::string> notes{};
    std::string output{};  ///< of the program
    std::string log{};     ///< the file that was kept
    Duration length{};
    Duration took{};  ///< on the real clock, from the program's being ready
    std::vector<Plot> plots{};

    [[nodiscard]] Verdict verdict() const noexcept {
        const bool expects = std::ranges::any_of(steps, &StepOutcome::is_expectation);
        Verdict worst = error ? Verdict::failed : (expects ? Verdict::passed : Verdict::ran);
        for (const StepOutcome& step : steps) worst = std::max(worst, step.verdict);
        return worst;
    }
};

[[nodiscard]] std::string_view name_of(Verdict verdict) noexcept;
[[nodiscard]] std::string to_text(const Outcome& outcome, bool every_step);
/// "7 scenarios: 6 passed, 0 failed, 1 skipped"
[[nodiscard]] std::string summarise(const std::vector<Outcome>& outcomes);
[[nodiscard]] std::string to_junit(const std::vector<Outcome>& outcomes);
[[nodiscard]] std::string to_html(const std::vector<Outcome>& outcomes);

}  // namespace executor::hil
