#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <executor/runtime/detail/config.hpp>

#include "src/core/result.hpp"
#include "src/runtime/parameter_set.hpp"
#include "src/support/output_file.hpp"

namespace executor::runtime {

/// How one run differs from the tables. Threads: one at a time. Realtime: unsafe.
struct Options {
    /// Starts from the tables' interfaces and parameters.
    explicit Options(const detail::SystemConfig& system);

    /// Takes "CHANNEL=NAME".
    Result<void> set_interface(std::string_view assignment);
    /// Takes "TOPIC=wait" or "TOPIC=poll".
    Result<void> set_receive(std::string_view assignment);
    /// Takes "TASK.PARAMETER=VALUE".
    Result<void> set_parameter(std::string_view assignment);
    Result<void> load_parameters(const std::filesystem::path& path);
    /// Each may be left out.
    Result<void> set_dds(const std::optional<std::string>& interface, const std::filesystem::path& cyclone);
    /// Refuses combinations that make no sense or would destroy a file.
    [[nodiscard]] Result<void> check() const;

    [[nodiscard]] bool virtual_time() const noexcept { return (!replay.empty() && !speed) || lockstep; }
    /// For a recording or a trace. What happened in real time cannot be made again.
    [[nodiscard]] OldFile old_recordings() const noexcept {
        return virtual_time() ? OldFile::stays_if_any : OldFile::is_set_aside;
    }

    detail::SystemConfig config;
    std::vector<std::string> interfaces;  ///< for each channel
    ParameterSet parameters{config.tasks};
    std::vector<bool> polls;  ///< for each import
    std::string dds_interface;
    std::string dds_config;  ///< Cyclone's XML
    std::filesystem::path replay;
    std::filesystem::path record;
    std::filesystem::path record_sent;
    std::filesystem::path stats;
    std::filesystem::path trace;
    std::filesystem::path safe_state;
    std::filesystem::path flight_folder;
    std::filesystem::path state_folder;  ///< empty: the usual one
    Duration flight_length = std::chrono::seconds{5};
    std::string settings;  ///< the flags behind `parameters`
    std::optional<double> speed;
    double time_scale = 1;
    int rig = -1;  ///< a socket
    bool lockstep = false;
    bool rig_publishes = false;  ///< the topics of other processes
    std::optional<Duration> duration;
    std::optional<gpu::GpuBackend> backend;
    bool best_effort = false;
    bool strict = false;
    bool sends_owed_substitutes = false;  ///< and does not run
    bool export_topics = false;
};

}  // namespace executor::runtime
