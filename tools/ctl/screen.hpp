#pragma once

#include <termios.h>

#include <optional>
#include <string>

namespace executor::ctl {

/// A terminal that shows one page again and again, and takes single keys. Threads: the main one. Realtime: unsafe.
class Screen {
public:
    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    [[nodiscard]] static std::size_t width();

    /// What draws as much of `page` as fits, from the line that was scrolled to.
    [[nodiscard]] std::string drawing_of(std::string_view page);
    /// Takes the keys that were pressed. Returns whether they changed anything.
    bool read_keys();
    [[nodiscard]] bool has_quit() const noexcept { return has_quit_; }

private:
    std::optional<termios> before_;  // nothing unless the keyboard is this process's
    std::size_t first_line_ = 0;
    bool has_quit_ = false;
};

}  // namespace executor::ctl
