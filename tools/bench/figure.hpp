#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/core/result.hpp"
#include "src/monitor/latency.hpp"

namespace executor::bench {

/// One measured figure beside its baseline from the same run.
struct Figure {
    std::string name;
    std::string unit{};
    std::string baseline_name{};
    std::string goal{};  ///< in words; empty for a figure that is only reported
    std::optional<double> value{};
    std::optional<double> baseline{};
    std::optional<bool> met{};
    std::string note{};  ///< the hardware and size, or why it could not run
};

struct Settings {
    std::filesystem::path drive;                    ///< empty: a simulated one
    Duration length{};                              ///< of each side of a comparison at a real cadence
    std::filesystem::path plot{};                   ///< empty: none
    std::vector<std::filesystem::path> networks{};  ///< none: four typical ones
};

using Report = std::function<void(const Figure&)>;

/// From the frame that completes a radar scan to the warning frame, and from a frame to its answer.
Result<void> run_chain_suite(const Settings& settings, const Report& report);
/// GPU stages: armed, resident, in reserved SMs, and fed by another process.
Result<void> run_stage_suite(const Settings& settings, const Report& report);
/// Networks on the CPU.
Result<void> run_networks_suite(const Settings& settings, const Report& report);
/// Decoding, routes, and eight full buses.
Result<void> run_can_suite(const Settings& settings, const Report& report);
/// The commands of `executor-ctl` that read logs.
Result<void> run_logs_suite(const Settings& settings, const Report& report);

/// The pace of scenarios, of a closed loop from Python, and of judging a recording.
Result<void> run_rig_suite(const Settings& settings, const Report& report);
/// What tracing and viewing cost the reference chain.
Result<void> run_observe_suite(const Settings& settings, const Report& report);
/// What a flood of diagnostic requests costs it.
Result<void> run_services_suite(const Settings& settings, const Report& report);
/// Samples from one process to another, and what publishing costs a chain.
Result<void> run_dds_suite(const Settings& settings, const Report& report);
/// The run-time API: the thread pool, a realtime task, and a CUDA executor.
Result<void> run_pool_suite(const Settings& settings, const Report& report);
Result<void> run_realtime_suite(const Settings& settings, const Report& report);
Result<void> run_gpu_suite(const Settings& settings, const Report& report);
/// submit_auto, coherent buffers and groups. Call the first before anything uses OpenCL.
void ask_pocl_for_two_devices();
Result<void> run_placement_suite(const Settings& settings, const Report& report);

[[nodiscard]] inline double microseconds(Duration duration) {
    return std::chrono::duration<double, std::micro>{duration}.count();
}

}  // namespace executor::bench
