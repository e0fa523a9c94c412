#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "can/codec/decoder.hpp"
#include "tools/ctl/console.hpp"
#include "tools/ctl/selection.hpp"

/// `executor-ctl compare`. Threads: any. Realtime: unsafe.
namespace executor::ctl {

struct Tolerance {
    /// "0.5", "2%" or "Speed=0.5".
    [[nodiscard]] static Result<Tolerance> parse(std::string_view text);

    std::string signals = "*";
    double amount = 0;
    bool is_relative = false;  ///< a share of the larger value
};

struct CompareOptions {
    std::array<std::string, 2> logs;
    std::vector<std::string> dbc_files{};
    std::vector<std::string> signals{};
    std::vector<std::string> ignored{};
    std::vector<Tolerance> tolerances{};  ///< of those that name a signal, the last counts
    Duration within = std::chrono::milliseconds{1};
    bool same_clock = false;  ///< or else each log counts from its first frame
    Selection selection{};
};

/// Pairs are in the order of the logs.
struct Comparison {
    /// Frames with none of their message near them in the other log.
    struct Unmatched {
        std::string message{};
        std::array<std::uint64_t, 2> frames{};
        std::array<std::uint64_t, 2> alone{};
        Duration first = Duration::max();
    };

    /// Values with no equal near them in the other log.
    struct Difference {
        std::string signal{};
        std::array<std::uint64_t, 2> count{};
        Duration first = Duration::max();
        std::array<std::optional<can::dbc::Value>, 2> first_values{};
        double largest = 0;
    };

    [[nodiscard]] bool is_equal() const noexcept { return messages.empty() && signals.empty(); }

    std::vector<Unmatched> messages;
    std::vector<Difference> signals;
    std::size_t compared_signals = 0;
    std::array<std::uint64_t, 2> compared_frames{};
    std::array<std::uint64_t, 2> unknown_frames{};  ///< that no DBC file describes, and error frames
};

/// Each value needs one in the other log that is near in time, and within the tolerance. Fails for damage.
[[nodiscard]] Result<Comparison> compare(const CompareOptions& options, Console& console);

[[nodiscard]] std::string comparison_text(const Comparison& comparison);
[[nodiscard]] std::string comparison_json(const Comparison& comparison);

}  // namespace executor::ctl
