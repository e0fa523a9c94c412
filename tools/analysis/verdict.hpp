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
};

/// Analyses the systems of one board, of which there is at least one, and reports each miss with a remedy.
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
