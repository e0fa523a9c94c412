#pragma once

#include <filesystem>
#include <string>

#include "tools/analysis/verdict.hpp"

/// An analysis, for people and for programs. Threads: any. Realtime: unsafe.
namespace executor::gen {

/// A task's or a chain's longest time in a run, beside its budget or bound.
struct Measurement {
    analysis::Bound::Kind kind{};
    std::string name;
    std::uint64_t count = 0;
    Duration p99{};
    Duration max{};
    Duration limit{};  ///< zero: none
    std::uint64_t overruns = 0;
    std::uint64_t lost = 0;  ///< by a chain

    [[nodiscard]] bool exceeds() const noexcept { return limit > Duration::zero() && max > limit; }
};

/// Reads the `--stats` of a run, and reports what took too long.
/// The rows go to that list in `measured` whose board has the run's system.
Result<void> read_measured(const std::filesystem::path& stats, std::span<const analysis::Verdict> boards,
                           std::span<std::vector<Measurement>> measured, model::Diagnostics& diagnostics);

/// A bus with messages of no known rate has at least that.
[[nodiscard]] std::string format_load(const analysis::Load& load);

[[nodiscard]] std::string to_text(const analysis::Verdict& verdict, std::span<const Measurement> measured);
/// There is no board if a file could not be read, and `measured` has a list for each. The threads are those with
/// `backend`, or else with each GPU's first.
[[nodiscard]] std::string to_json(std::span<const analysis::Verdict> boards, std::optional<gpu::GpuBackend> backend,
                                  std::span<const std::vector<Measurement>> measured,
                                  const model::Diagnostics& diagnostics);
/// One page that needs no other file and runs no script.
[[nodiscard]] std::string to_html(const analysis::Verdict& verdict);
[[nodiscard]] std::string dataflow_svg(const model::System& system);

/// JSON Schema for a system file, or a target file.
[[nodiscard]] std::string schema(bool of_target);

}  // namespace executor::gen
