#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/recording/event.hpp"

/// A flight recording: a log in the text of `candump -L`, whose opening comments hold all that is no frame.
/// Threads: any. Realtime: unsafe.
namespace executor::can {

struct FlightLog {
    std::string system{};
    std::uint64_t hash = 0;  ///< of its configuration
    std::string reason{};
    std::string settings{};                           ///< the flags that changed what its tasks compute
    std::map<std::string, std::string> interfaces{};  ///< by channel
    Time start{};
    Time end{};
    std::uint64_t missing = 0;  ///< inputs that the recorder could not keep
    std::vector<Event> events{};
    bool has_frames = false;
};

/// Adds TASK.PARAMETER=VALUE to a FlightLog's `settings`, which a replay compares with its own as text.
void add_setting(std::string& settings, std::string_view assignment);

/// All that comes before the frames.
[[nodiscard]] std::string opening_of(const FlightLog& log);

/// Reads up to the first frame. Returns nothing for any other log, and leaves a pipe unread.
[[nodiscard]] Result<std::optional<FlightLog>> read_flight_log(const std::filesystem::path& path);

/// The changes from outside that stand between the frames of a `candump -L` log. None for a pipe.
[[nodiscard]] Result<std::vector<Event>> read_logged_changes(const std::filesystem::path& path);

}  // namespace executor::can
