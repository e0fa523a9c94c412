#pragma once

#include <utility>

#include <executor/channel/detail/config.hpp>

#include "src/core/clock.hpp"
#include "src/monitor/counter.hpp"

namespace executor::can {

/// Has a channel stop reading for a while when frames keep its thread busy, so that lower priorities get to run.
/// Its clock stands still during work that frames did not cause, which a rest would not lessen. Threads: the channel's,
/// unless noted. Realtime: safe.
class FloodGuard {
public:
    FloodGuard(const Clock& clock, bool is_on) noexcept : clock_{clock}, is_on_{is_on} {}

    /// `work` is the total of such work, and outlives this. Threads: set-up.
    void excuse(const Duration& work) noexcept { unprompted_ = &work; }

    /// After each read.
    void note_read(bool found_frames) noexcept {
        caught_up_ = caught_up_ || !found_frames;
        has_work_ = found_frames && is_on_;
    }

    /// Before each read. Returns until when to leave the bus unread, which is usually in the past.
    [[nodiscard]] Time rest_until(Time now) noexcept {
        // Only behind a batch, so that a frame on a quiet bus never waits for the system call.
        if (has_work_ && now - excused() >= window_start_ + detail::flood_window) judge(now);
        return window_start_;
    }

    /// Threads: any.
    [[nodiscard]] std::uint64_t rests() const noexcept { return rests_.value(); }

private:
    [[nodiscard]] Duration excused() const noexcept {
        return unprompted_ != nullptr ? *unprompted_ - unprompted_before_ : Duration::zero();
    }

    void judge(Time now) noexcept {
        const Duration used = clock_.thread_time();
        const Duration worked = used - std::exchange(used_, used) - excused();
        // Below a busier thread, it can take all that is left and still have a small share.
        const bool is_flooded = !std::exchange(caught_up_, false) || worked * 4 > (now - window_start_ - excused()) * 3;
        unprompted_before_ += excused();
        window_start_ = is_flooded ? now + detail::flood_rest : now;
        if (is_flooded) rests_.add();
    }

    const Clock& clock_;
    bool is_on_;
    const Duration* unprompted_ = nullptr;
    Duration unprompted_before_{};  // this window
    Time window_start_{};
    Duration used_{};
    bool caught_up_ = true;
    bool has_work_ = false;
    monitor::Counter rests_;
};

}  // namespace executor::can
