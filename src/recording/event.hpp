#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "can/bus/bus.hpp"

/// What happens to a system besides frames, as a line of a log: "# (12.000100) slow predict 0.040000". To other
/// readers that is a comment. docs/observing.md has the format. Threads: any. Realtime: unsafe.
namespace executor::can {

struct Event {
    enum class Kind : std::uint8_t {
        link,     ///< a channel's link changes
        slow,     ///< from now on each run of a task takes `length`; zero ends that
        late,     ///< the run that was caused at this time ends `length` after its release
        fail,     ///< a stage loses its device
        log,      ///< the task `name` has logged `text`; only an MCAP recording has these
        sample,   ///< another process publishes a topic
        invalid,  ///< the same, with no good value, or a timeout
        tune,     ///< the live parameter `name` gets the value `text`
        mode,     ///< the mode is set from outside
        hold,     ///< the same, and nothing in the system can leave it
        switched  ///< the system has changed its mode itself, as it will again in a replay
    };

    Time time{};
    Kind kind{};
    std::string name{};
    Duration length{};
    Link link = Link::up;
    Time first_frame{};
    Time last_frame{};
    std::size_t size = 0;  ///< of a sample, whose bytes follow on lines of their own
    std::string bytes{};
    std::string text{};

    /// Whether it holds until another of its sort comes.
    [[nodiscard]] bool stands() const noexcept {
        return kind == Kind::link || kind == Kind::fail || kind >= Kind::tune;
    }
};

void append_event(std::string& text, const Event& event);
/// Leaves a sample's bytes to append_bytes().
[[nodiscard]] Result<Event> parse_event(std::string_view line);
/// Takes one of the lines that follow a sample.
Result<void> append_bytes(Event& event, std::string_view line);

/// "12.000100", and back.
[[nodiscard]] std::string format_seconds(Duration duration);
[[nodiscard]] Result<Duration> parse_seconds(std::string_view text);

}  // namespace executor::can
