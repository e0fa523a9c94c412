#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <executor/core/time.hpp>

#include "src/core/result.hpp"

/// What running a scenario showed, and the reports of that. Threads: any.
namespace executor::hil {

/// In rising order of weight.
enum class Verdict : std::uint8_t { passed, skipped, failed };

struct Plot {
    std::string title;
    std::string unit{};
    std::map<double, std::string> labels{};
    std::vector<std::pair<Duration, double>> points{};
    bool is_dots = false;
    Duration longest_gap = Duration::max();  ///< that a line is drawn across
};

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
        Verdict worst = error ? Verdict::failed : Verdict::passed;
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
