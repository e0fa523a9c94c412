#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "src/monitor/counter.hpp"
#include "src/recording/event.hpp"

namespace executor::can {

/// Takes the changes of a running system to whatever records them. Threads: any ordinary one. Realtime: unsafe.
class Journal {
public:
    /// Returns what take() needs. Threads: set-up.
    [[nodiscard]] std::size_t add_reader(bool takes_log_lines = false) {
        if (takes_log_lines) log_reader_ = unread_.size();
        unread_.emplace_back();
        return unread_.size() - 1;
    }

    void note(const Event& event) {
        const std::lock_guard lock{mutex_};
        for (std::vector<Event>& events : unread_) events.push_back(event);
    }

    /// For the one reader that takes them, if there is one. Tasks can log without end, so they are counted once it is
    /// far behind.
    void note_log_line(Event line) {
        constexpr std::size_t most_unread = 65536;
        if (!log_reader_) return;
        const std::lock_guard lock{mutex_};
        if (unread_[*log_reader_].size() >= most_unread) return lost_lines_.add();
        unread_[*log_reader_].push_back(std::move(line));
    }
    [[nodiscard]] std::uint64_t lost_lines() const noexcept { return lost_lines_.value(); }

    [[nodiscard]] std::vector<Event> take(std::size_t reader) {
        const std::lock_guard lock{mutex_};
        return std::exchange(unread_[reader], {});
    }

private:
    std::mutex mutex_;
    std::deque<std::vector<Event>> unread_;
    std::optional<std::size_t> log_reader_;
    monitor::Counter lost_lines_;
};

}  // namespace executor::can
