#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace executor::bench {

/// What both sides of a network's figure are asked, and must answer. Threads: as the Stopwatch.
struct Exam {
    /// Each question is the same, so only a network's state makes its answers differ.
    [[nodiscard]] bool accepts(std::size_t number, std::span<const float> answer) const {
        return std::ranges::equal(answer, answers[std::min(number, answers.size() - 1)],
                                  [](float got, float expected) { return std::abs(got - expected) < 1e-4F; });
    }

    std::vector<float> question;
    std::vector<std::vector<float>> answers;  ///< the CPU's
};

inline Exam exam;

}  // namespace executor::bench
