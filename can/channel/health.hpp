#pragma once

#include <atomic>
#include <string_view>

#include <executor/channel/detail/config.hpp>
#include <executor/channel/status.hpp>

#include "can/bus/bus.hpp"
#include "src/monitor/counter.hpp"
#include "src/topic/topic.hpp"

namespace executor::can {

struct HealthCounters {
    monitor::Counter error_frames;
    monitor::Counter overruns;  ///< reports that the controller had no room for a frame
    monitor::Counter bus_offs;
    monitor::Counter link_losses;  ///< times that the interface went down or away
};

/// Follows a bus's state, from its error frames and its link, and restarts it after a bus-off.
/// Threads: the channel's, unless noted. Realtime: safe.
class Health {
public:
    Health(IBus& bus, const detail::RestartConfig& restart) noexcept : bus_{bus}, restart_{restart} {}

    /// Threads: set-up.
    void report_to(ipc::Topic& topic) noexcept { topic_ = &topic; }

    /// Each returns whether a sample was committed.
    bool take_error_frame(const Frame& frame, Time now) noexcept;
    bool check(Time now) noexcept { return (bus_.link() != link_ || now >= due_) && follow_link(now); }

    [[nodiscard]] Time due() const noexcept { return due_; }

    /// Threads: any.
    [[nodiscard]] BusState state() const noexcept { return state_.load(std::memory_order_relaxed); }
    [[nodiscard]] const HealthCounters& counters() const noexcept { return counters_; }

private:
    bool follow_link(Time now) noexcept;
    void go_off(Time now) noexcept;
    void come_back(Time now) noexcept;
    void back_off(Time now) noexcept;
    bool publish(Time now) noexcept;

    IBus& bus_;
    detail::RestartConfig restart_;
    ipc::Topic* topic_ = nullptr;
    Link link_ = Link::up;
    BusStatus status_;
    Duration pause_{};  // before the next restart
    Duration last_pause_{};
    Time back_since_{};   // from the latest bus-off
    Time due_{};          // the first sample, and then the next restart
    bool asked_ = false;  // for a restart, since the latest bus-off
    std::atomic<BusState> state_{BusState::active};
    HealthCounters counters_;
};

/// Threads: any. Realtime: safe.
[[nodiscard]] std::string_view name_of(BusState state) noexcept;

}  // namespace executor::can
