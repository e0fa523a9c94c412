#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "src/recording/flight_log.hpp"
#include "src/runtime/simulate/message_player.hpp"
#include "src/runtime/simulate/rig_link.hpp"

namespace executor::runtime {

/// What stands in for the world: a log, a flight recording, or a rig. With none of them it only lets the system run.
/// Threads: the one that runs the system. Realtime: unsafe.
class Stimuli {
public:
    Stimuli(const Options& options, const Notify& notify) : options_{options}, notify_{notify} {}

    /// Reads the files. Returns the system's clock.
    [[nodiscard]] Result<Clock> open();
    [[nodiscard]] bool simulates_buses() const noexcept { return !options_.replay.empty() || options_.lockstep; }
    [[nodiscard]] bool injects_faults() const noexcept {
        return flight_log_ || player_ || !events_.empty() || options_.rig >= 0;
    }
    [[nodiscard]] bool feeds_imports() const noexcept { return feeds_imports_ || options_.rig_publishes; }

    /// For each channel in order, if simulates_buses().
    [[nodiscard]] std::unique_ptr<can::IBus> make_bus(const Clock& clock, IWaker& channel);
    /// Once the channels are there. Adds its workers.
    Result<void> attach(Dataflow& dataflow, const Clock& clock, ITuner* tuner);
    /// Just before the workers run. The timeline tells when the system starts.
    [[nodiscard]] can::LogTimeline start(const Clock& clock);
    /// Returns at `limit`, at the end of the input, or when `is_over` holds.
    void run(IScheduler& scheduler, const Clock& clock, Time limit, const std::function<bool()>& is_over,
             const std::function<Stats()>& stats);
    /// Once the workers have stopped. Tells the warnings.
    [[nodiscard]] Result<void> finish();

private:
    Result<void> open_log();
    void tell_differences() const;

    const Options& options_;
    const Notify& notify_;
    std::optional<MessagePlayer> player_;  // for an MCAP file
    std::unique_ptr<can::Replay> replay_;
    std::optional<can::FlightLog> flight_log_;
    std::vector<can::Event> events_;  // of either kind of log
    bool feeds_imports_ = false;
    std::vector<can::SimulatedBus*> buses_;
    std::optional<Injector> injector_;
    std::optional<RigLink> rig_;
    can::LogTimeline timeline_;
    Result<void> outcome_;
};

}  // namespace executor::runtime
