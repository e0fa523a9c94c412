#include "tools/ctl/screen.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "src/support/text.hpp"

namespace executor::ctl {
namespace {

winsize window_size() {
    winsize size{};
    const bool is_known = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 1 && size.ws_col > 0;
    return is_known ? size : winsize{24, 80, 0, 0};
}

}  // namespace

Screen::Screen() {
    termios settings{};
    if (::tcgetpgrp(STDIN_FILENO) != ::getpgrp() || ::tcgetattr(STDIN_FILENO, &settings) != 0) return;
    before_ = settings;
    settings.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    settings.c_cc[VMIN] = settings.c_cc[VTIME] = 0;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &settings);
}

Screen::~Screen() {
    if (before_) ::tcsetattr(STDIN_FILENO, TCSANOW, &*before_);
    static_cast<void>(::write(STDOUT_FILENO, "\n", 1) < 0);
}

std::size_t Screen::width() { return window_size().ws_col; }

std::string Screen::drawing_of(std::string_view page) {
    const winsize size = window_size();
    const std::size_t room = size.ws_row - 1U;
    const bool is_crowded = static_cast<std::size_t>(std::ranges::count(page, '\n')) > room;
    std::vector<std::string> lines;
    for (bool is_heading = false; !page.empty();) {
        const std::string_view line = take_until(page, '\n').substr(0, size.ws_col);
        const bool follows_blank = std::exchange(is_heading, line.empty());
        if (line.empty() && is_crowded) continue;
        lines.push_back(follows_blank ? fmt::format("\033[1m{}\033[m", line) : std::string{line});
    }
    const std::size_t shown = std::min(room, lines.size());
    first_line_ = std::min(first_line_, lines.size() - shown);
    std::string text = "\033[H\033[2J";
    for (std::size_t i = 0; i < shown; ++i) text += lines[first_line_ + i] + '\n';
    const std::string keys = shown == lines.size() ? "q quits"
                                                   : fmt::format("lines {} to {} of {}; the arrows scroll, q quits",
                                                                 first_line_ + 1, first_line_ + shown, lines.size());
    return text + keys.substr(0, size.ws_col - 1U);
}

bool Screen::read_keys() {
    std::array<char, 64> keys{};
    const ssize_t count = before_ ? ::read(STDIN_FILENO, keys.data(), keys.size()) : 0;
    // An arrow's sequence ends in A or B.
    for (const char key : std::string_view{keys.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))}) {
        has_quit_ = has_quit_ || key == 'q' || key == 'Q';
        if (key == 'B' || key == 'j') ++first_line_;
        if ((key == 'A' || key == 'k') && first_line_ > 0) --first_line_;
    }
    return count > 0;
}

}  // namespace executor::ctl
