#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include <executor/core/detail/mode_set.hpp>

#include "src/core/runnable.hpp"

namespace executor {

/// The mode, and how it came about.
struct alignas(8) ModeState {
    std::uint32_t switches = 0;  ///< so far
    std::uint16_t mode = 0;
    bool was_ordered = false;  ///< from outside
    bool is_held = false;      ///< until the next order
};
static_assert(std::atomic<ModeState>::is_always_lock_free);

/// A system's mode. Threads: any, unless noted. Realtime: safe, lock-free.
class Modes {
public:
    using State = ModeState;
    struct Switch {
        Time time;
        State state;
    };

    /// `waker` is called after each switch that leaves or enters one of `modes`. Threads: set-up.
    void wake_at_switch(IWaker& waker, detail::ModeSet modes = detail::every_mode) {
        followers_.emplace_back(&waker, modes);
    }

    [[nodiscard]] State state() const noexcept { return state_.load(std::memory_order_acquire); }
    [[nodiscard]] bool is_in(detail::ModeSet modes) const noexcept {
        return modes == detail::every_mode || detail::has_mode(modes, state().mode);
    }

    /// For a task or a frame that decided in the state `seen`. If the mode has changed since, the later in the list
    /// wins.
    void request(unsigned mode, State seen, Time now) noexcept {
        for (State present = state(); present.mode != mode;) {
            if (present.is_held || (present.switches != seen.switches && mode < present.mode)) {
                overruled_.fetch_add(1, std::memory_order_relaxed);
                return;
            }
            if (try_switch(present, {present.switches + 1, static_cast<std::uint16_t>(mode)}, now)) return;
        }
    }

    /// From a rig or a recording.
    void order(unsigned mode, bool holds, Time now) noexcept {
        State present = state();
        while (!try_switch(present, {present.switches + 1, static_cast<std::uint16_t>(mode), true, holds}, now)) {
        }
    }

    [[nodiscard]] std::uint64_t overruled() const noexcept { return overruled_.load(std::memory_order_relaxed); }

    /// Calls `visit(const Switch&)` for those after the first `read`, and counts them into it. Returns how many it
    /// came too late for.
    template <class Visit>
    std::uint32_t read_switches(std::uint32_t& read, const Visit& visit) const {
        std::uint32_t lost = 0;
        for (const std::uint32_t last = state().switches; read != last; ++read) {
            const Entry& entry = history_[(read + 1) % history_.size()];
            const State noted = entry.state.load(std::memory_order_acquire);
            const auto ahead = static_cast<std::int32_t>(noted.switches - (read + 1));
            if (ahead < 0) break;  // it is about to be noted
            if (ahead == 0) visit(Switch{entry.time.load(std::memory_order_relaxed), noted});
            lost += ahead > 0 ? 1 : 0;
        }
        return lost;
    }

private:
    struct Entry {
        std::atomic<Time> time{};
        std::atomic<State> state{State{}};
    };

    bool try_switch(State& present, State next, Time now) noexcept {
        if (!state_.compare_exchange_strong(present, next, std::memory_order_acq_rel)) return false;
        Entry& entry = history_[next.switches % history_.size()];
        entry.time.store(now, std::memory_order_relaxed);
        entry.state.store(next, std::memory_order_release);
        for (const auto& [waker, modes] : followers_) {
            if (detail::has_mode(modes, present.mode) || detail::has_mode(modes, next.mode)) waker->wake();
        }
        return true;
    }

    std::atomic<State> state_{State{}};
    std::atomic<std::uint64_t> overruled_{0};
    std::vector<std::pair<IWaker*, detail::ModeSet>> followers_;
    std::array<Entry, 256> history_{};
};

}  // namespace executor
