#pragma once

#include <span>
#include <string>

#include "tools/analysis/memory.hpp"
#include "tools/analysis/timing.hpp"

/// Threads: any. Realtime: unsafe.
namespace executor::analysis {

struct Verdict {
    model::System whole;
    Timing timing;
    Memory memory;
    std::vector<model::System> systems{};  ///< that it is made of
};

/// Analyses the systems, of which there is at least one, and reports each miss with a remedy. Gives a verdict for each
/// board.
[[nodiscard]] std::vector<Verdict> judge_boards(std::span<const model::System> systems,
                                                model::Diagnostics& diagnostics);
/// The same for those of one board.
[[nodiscard]] Verdict judge(std::span<const model::System> systems, model::Diagnostics& diagnostics);

struct Summary {
    enum class Kind : std::uint8_t { met, open, missed };
    Kind kind{};
    std::string text;
};

/// It says that every deadline is met only if each was checked.
[[nodiscard]] Summary summarise(const Timing& timing);

/// As format_duration(), or "unbounded".
[[nodiscard]] std::string format_bound(Duration time);

[[nodiscard]] std::string_view name_of(Bound::Kind kind);

}  // namespace executor::analysis
