#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <executor/runtime/detail/config.hpp>

#include "src/core/result.hpp"
#include "src/dds/status.hpp"
#include "src/monitor/latency.hpp"

/// The counters of a run. docs/running.md says what each figure means.
namespace executor::runtime {

struct ProtectionStats {
    std::string name;
    std::uint64_t lost = 0;
    std::uint64_t repeated = 0;
    std::uint64_t late = 0;
    std::uint64_t corrupt = 0;
};

struct InputStats {
    std::string name;
    std::uint64_t complete = 0;
    std::uint64_t incomplete = 0;
    std::uint64_t timeouts = 0;
    std::uint64_t too_short = 0;
    std::uint64_t repeated = 0;
    std::uint64_t ignored = 0;
    std::vector<ProtectionStats> messages{};
};

struct OutputStats {
    std::string name;
    std::uint64_t sent = 0;
    std::uint64_t substitutes = 0;
    std::uint64_t superseded = 0;
    std::uint64_t failed = 0;
    std::uint64_t missed_periods = 0;
    std::uint64_t out_of_mode = 0;
};

struct ChannelStats {
    std::string name;
    std::string interface;
    std::uint64_t received = 0;
    std::uint64_t sent = 0;
    std::uint64_t dropped = 0;
    std::uint64_t overflows = 0;
    std::uint64_t errors = 0;
    std::string state{};
    std::uint64_t bus_offs = 0;
    std::uint64_t link_losses = 0;
    std::uint64_t flood_rests = 0;
    std::optional<Duration> wire_time{};  ///< nothing without a bit rate
    std::vector<InputStats> inputs{};
    std::vector<OutputStats> outputs{};
};

struct RouteStats {
    std::string name;
    std::uint64_t matched = 0;
    std::uint64_t forwarded = 0;
    std::uint64_t limited = 0;
    std::uint64_t overflows = 0;
    std::uint64_t expired = 0;
    std::uint64_t failed = 0;
    monitor::LatencySummary latency;

    /// What the rate limit holds back is meant not to pass.
    [[nodiscard]] std::uint64_t dropped() const noexcept { return overflows + expired + failed; }
};

struct StageStats {
    gpu::detail::Dispatch dispatch{};
    std::uint64_t unarmed = 0;
    std::uint64_t awaited_in_place = 0;
    std::uint64_t abandoned = 0;
    std::uint64_t fallbacks = 0;
    std::uint64_t staged = 0;
    std::string leader{};  ///< of a stage that runs in another's pass, and has the figures of that
};

struct TaskStats {
    std::string name;
    std::uint64_t runs = 0;
    std::uint64_t skipped = 0;
    std::uint64_t dropped = 0;
    std::uint64_t failures = 0;
    std::uint64_t deadline_misses = 0;
    std::uint64_t budget_overruns = 0;
    monitor::LatencySummary delay{};
    monitor::LatencySummary run_time{};
    std::uint64_t waiting = 0;
    std::uint64_t log_lines_lost = 0;
    std::uint64_t unwritten = 0;
    std::uint64_t replaced_sends = 0;
    std::uint64_t nan_sends = 0;
    std::uint64_t refused_sends = 0;
    std::uint64_t stale_reads = 0;
    std::uint64_t out_of_mode = 0;
    std::string first_failure{};
    std::optional<StageStats> stage{};
};

struct ImportStats {
    bool polls = false;
    std::uint64_t received = 0;
    std::uint64_t lost = 0;
    std::uint64_t refused = 0;
    std::uint64_t timeouts = 0;
    std::uint64_t future_stamps = 0;
    bool is_over_dds = false;
};

struct TopicStats {
    std::string name;
    std::uint64_t written = 0;
    std::uint64_t exported = 0;
    std::uint64_t not_exported = 0;
    std::optional<std::uint64_t> free_chunks{};
    std::optional<ImportStats> imported{};
};

struct GpuStats {
    std::string name;
    std::string backend;
    std::string device;
    std::uint64_t pool_used = 0;
    std::uint64_t pool_size = 0;
};

struct ChainStats {
    std::string name;
    monitor::LatencySummary latency;
    std::uint64_t deadline_misses = 0;
    std::uint64_t superseded = 0;
    std::uint64_t dropped = 0;
    std::uint64_t abandoned = 0;

    [[nodiscard]] std::uint64_t lost() const noexcept { return superseded + dropped + abandoned; }
};

struct SpinStats {
    std::string name;  ///< of the input
    Duration time{};
    std::uint64_t caught = 0;  ///< samples that came while its thread was spinning
    std::uint64_t samples = 0;
};

/// Of the run-time API's jobs.
struct PoolStats {
    std::uint64_t refused = 0;
    std::uint64_t failed = 0;
    std::uint64_t waiting = 0;
};

struct StoreStats {
    std::string name;
    bool was_loaded = false;
    std::uint64_t writes = 0;
    std::uint64_t failures = 0;
};

struct ServiceStats {
    using Counter = monitor::NamedCount;

    std::string name;
    std::vector<Counter> counters;
};

struct FaultStats {
    std::string name;
    std::uint32_t code = 0;
    std::uint8_t status = 0;
    std::uint8_t occurrences = 0;
};

/// What is missing from the recordings.
struct RecordingStats {
    std::uint64_t lost_frames = 0;
    std::uint64_t lost_samples = 0;
    std::uint64_t lost_log_lines = 0;
};

struct Stats {
    std::string system;
    bool realtime = false;
    bool virtual_time = false;
    bool judges_deadlines = true;
    std::string roudi = "unused";  ///< or "embedded", or "joined"
    Duration elapsed{};
    std::vector<ChannelStats> channels{};
    std::vector<RouteStats> routes{};
    std::vector<TaskStats> tasks{};
    std::vector<TopicStats> topics{};
    std::vector<GpuStats> gpus{};
    std::vector<ChainStats> chains{};
    std::vector<SpinStats> spins{};
    PoolStats pool{};
    std::string mode{};  ///< empty without modes
    std::uint64_t mode_switches = 0;
    std::uint64_t modes_overruled = 0;
    std::optional<std::uint64_t> parameter_changes{};  ///< nothing without a live one
    std::vector<StoreStats> stores{};
    std::vector<ServiceStats> services{};
    std::vector<FaultStats> faults{};
    std::optional<dds::Status> dds{};
    std::optional<RecordingStats> recording{};
    std::uint64_t watchdog_alarms = 0;
    std::map<std::string, std::uint64_t> page_faults{};  ///< by thread, at the end of a run in real time
};

/// Threads: any. Realtime: unsafe.
[[nodiscard]] std::string to_json(const Stats& stats);
[[nodiscard]] std::string to_table(const Stats& stats);
/// One line for viewers: that JSON, and the topics' services and types.
[[nodiscard]] std::string to_status(const Stats& stats, const detail::SystemConfig& config);
/// The value at a path of that JSON, such as "tasks.warn.runs".
[[nodiscard]] Result<std::string> find_counter(const Stats& stats, std::string_view path);

}  // namespace executor::runtime
