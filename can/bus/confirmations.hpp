#pragma once

#include <atomic>
#include <chrono>

#include "src/core/clock.hpp"

namespace executor::can {

/// Counts the frames that were handed to the kernel and have not yet come back as sent, to keep them few.
/// Threads: one sender at a time, beside one reader. Realtime: safe.
class Confirmations {
public:
    /// A depth of 0 is no limit.
    explicit Confirmations(unsigned depth) noexcept : depth_{static_cast<int>(depth)} {}

    /// The sender's. If it returns true, one of sent() and confirmed() follows.
    [[nodiscard]] bool reserve(Time now) noexcept {
        // A confirmation is lost with a bus-off or an overflow.
        if (now - last_sent_ > patience) waiting_.store(0, std::memory_order_relaxed);
        const bool is_blind = is_behind_.load(std::memory_order_relaxed) || is_unread_.load(std::memory_order_relaxed);
        if (depth_ > 0 && waiting_.load(std::memory_order_relaxed) >= depth_ && !is_blind) return false;
        waiting_.fetch_add(1, std::memory_order_relaxed);
        return true;
    }
    void sent(Time now) noexcept { last_sent_ = now; }

    /// A frame has left, or was refused. Threads: any.
    void confirmed() noexcept {
        int waiting = waiting_.load(std::memory_order_relaxed);
        while (waiting > 0 && !waiting_.compare_exchange_weak(waiting, waiting - 1, std::memory_order_relaxed))
            continue;
    }

    /// While no one can be relied on to read them, there is no limit. Threads: any.
    void set_unread(bool is_unread) noexcept { is_unread_.store(is_unread, std::memory_order_relaxed); }

    /// The reader's, after each read. Behind a lasting backlog, confirmations come too late to tell anything.
    void note_read(Time now, bool may_have_left_more) noexcept {
        backlog_since_ = may_have_left_more ? std::min(backlog_since_, now) : never;
        is_behind_.store(backlog_since_ < now - std::chrono::milliseconds{1}, std::memory_order_relaxed);
    }

private:
    static constexpr Duration patience = std::chrono::milliseconds{100};

    int depth_;
    Time last_sent_{};
    std::atomic<int> waiting_{0};
    std::atomic<bool> is_unread_{false};
    std::atomic<bool> is_behind_{false};
    Time backlog_since_ = never;
};

}  // namespace executor::can
