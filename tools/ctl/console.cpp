#include "tools/ctl/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "src/core/clock.hpp"

namespace executor::ctl {

using namespace std::chrono_literals;

Console::Console() : next_drawing_{::isatty(STDERR_FILENO) == 1 ? monotonic_now() + 500ms : never} {}

void Console::say(std::string_view line) {
    erase_progress();
    std::fputs(fmt::format("{}\n", line).c_str(), stderr);
}

void Console::warn(std::string_view line) { say(fmt::format("warning: {}", line)); }

void Console::show_progress(std::uint64_t frames, std::optional<double> fraction) {
    if (next_drawing_ == never || monotonic_now() < next_drawing_) return;
    next_drawing_ = monotonic_now() + 200ms;
    is_drawn_ = true;
    const std::string share = fraction ? fmt::format("{:3} %  ", static_cast<int>(*fraction * 100)) : "";
    std::fputs(fmt::format("\r{}{} frames", share, frames).c_str(), stderr);
}

void Console::hide_progress() {
    erase_progress();
    next_drawing_ = never;
}

void Console::erase_progress() {
    if (std::exchange(is_drawn_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace executor::ctl
