#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/ctl/dbc_files.hpp"
#include "tools/ctl/periods.hpp"
#include "tools/ctl/protection_audit.hpp"
#include "tools/ctl/selection.hpp"

/// `executor-ctl stats`. Threads: any. Realtime: unsafe.
namespace executor::ctl {

struct Bitrate {
    /// "500k", "500k:2M" with a data bit rate, or "can1=250k".
    [[nodiscard]] static Result<Bitrate> parse(std::string_view text);

    std::string interface {};  ///< empty: every one
    std::uint64_t nominal = 500'000;
    std::uint64_t data = 2'000'000;
};

/// What DBC files or a system file say about the buses.
struct BusFacts {
    std::vector<DbcBus> buses{};
    std::vector<Bitrate> bitrates{};  ///< of those that fit an interface, the last counts
    /// By interface and message.
    std::map<std::pair<std::string, std::string>, can::detail::ProtectionConfig> protections{};
};

struct IdStats {
    std::string id;
    std::string message;
    std::uint64_t count = 0;
    Time first{};
    Time last{};
    std::optional<Periods::Summary> periods{};
    ProtectionAudit::Findings protection{};
    Duration silent_at_end{};  ///< zero unless a steady id stops long before the log does
};

struct InterfaceStats {
    std::string name;
    std::uint64_t frames = 0;
    std::uint64_t error_frames = 0;
    std::uint64_t fd_frames = 0;
    std::uint64_t out_of_order = 0;
    Bitrate bitrate{};
    bool has_assumed_bitrate = true;
    std::optional<double> load{};  ///< from 0 to 1; nothing in a log that takes no time
    double peak_load = 0;          ///< of the busiest second
    std::vector<IdStats> ids{};
};

struct LogStats {
    Time first{};
    Time last{};
    std::vector<InterfaceStats> interfaces{};
    Result<void> outcome{};  ///< of a damaged log, the rest is about what lies before the damage
};

[[nodiscard]] Result<BusFacts> read_system_facts(const std::string& system_file);

[[nodiscard]] Result<LogStats> gather_stats(const std::string& log, const Selection& selection, const BusFacts& facts,
                                            Console& console);

[[nodiscard]] std::string stats_text(const LogStats& stats);
[[nodiscard]] std::string stats_json(const LogStats& stats);

}  // namespace executor::ctl
