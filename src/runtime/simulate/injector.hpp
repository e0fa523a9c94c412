#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <span>

#include "can/bus/simulated_bus.hpp"
#include "src/recording/event.hpp"
#include "src/runtime/control/tuner.hpp"
#include "src/runtime/dataflow/dataflow.hpp"

namespace executor::runtime {

/// Makes events happen to a system at their times: those of a flight recording, and those that a rig orders.
/// Threads: its host's, unless noted. Realtime: unsafe.
class Injector final : public IRunnable {
public:
    /// `buses` has one for each channel, or none. `host` wakes the thread that steps this object. `tuner` is null
    /// without a live parameter. Threads: set-up.
    Injector(Dataflow& dataflow, const Clock& clock, std::span<can::SimulatedBus* const> buses, IWaker& host,
             ITuner* tuner);

    /// Fails if the event does not fit this system. Threads: any.
    [[nodiscard]] Result<std::size_t> target_of(const can::Event& event) const;
    /// Its times are the clock's. Threads: any in real time.
    Result<void> schedule(can::Event event);
    /// Makes the changes of parameters and of the mode that are due by `time`, ahead of all other work of that moment.
    /// Those of parameters reach a task together. Threads: any in real time.
    void apply_changes(Time time);
    Time step() noexcept override;

private:
    struct Pending {
        can::Event event;
        std::size_t target;
    };

    void apply(const can::Event& event, std::size_t target);
    /// Returns when to be called again.
    Time announce_late_runs(Time now);

    Dataflow& dataflow_;
    const Clock& clock_;
    std::span<can::SimulatedBus* const> buses_;
    IWaker& host_;
    ITuner* tuner_;
    std::deque<InjectedFaults> faults_;  // for each task
    std::mutex mutex_;
    std::multimap<Time, Pending> pending_;
    std::map<std::size_t, std::deque<InjectedFaults::LateRun>> late_runs_;  // by task, until its ring has room
};

}  // namespace executor::runtime
