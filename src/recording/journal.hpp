#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "src/recording/event.hpp"

namespace executor::can {

/// Takes the changes of a running system to whatever records them. Threads: any ordinary one. Realtime: unsafe.
class Journal {
public:
    /// Returns what take() needs. Threads: set-up.
    [[nodiscard]] std::size_t add_reader() {
        unread_.emplace_back();
        return unread_.size() - 1;
    }

    void note(const Event& event) {
        const std::lock_guard lock{mutex_};
        for (std::vector<Event>& events : unread_) events.push_back(event);
    }

    [[nodiscard]] std::vector<Event> take(std::size_t reader) {
        const std::lock_guard lock{mutex_};
        return std::exchange(unread_[reader], {});
    }

private:
    std::mutex mutex_;
    std::deque<std::vector<Event>> unread_;
};

}  // namespace executor::can
