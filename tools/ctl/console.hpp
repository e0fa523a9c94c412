#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <executor/core/time.hpp>

namespace executor::ctl {

/// Standard error: warnings, and on a terminal one line that shows how long work is getting on.
/// Threads: one. Realtime: unsafe.
class Console {
public:
    Console();

    void say(std::string_view line);
    void warn(std::string_view line);

    /// Draws at most five times a second, and not at all for work that is over in half a second.
    void show_progress(std::uint64_t frames, std::optional<double> fraction);
    /// Erases the line, and draws it no more.
    void hide_progress();

private:
    void erase_progress();

    Time next_drawing_;
    bool is_drawn_ = false;
};

}  // namespace executor::ctl
