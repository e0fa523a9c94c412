#pragma once

#include <deque>
#include <functional>

#include "can/bus/replay.hpp"
#include "src/runtime/schedule/scheduler.hpp"
#include "src/runtime/simulate/injector.hpp"
#include "src/support/line_socket.hpp"

namespace executor::runtime {

/// The program's end of the line to executor-hil; docs/architecture.md has the protocol.
/// Threads: the one that runs the system. Realtime: unsafe.
class RigLink {
public:
    struct Run {
        IScheduler& scheduler;
        can::LogTimeline timeline;
        std::function<bool()> is_over;
        std::function<Stats()> stats;
    };

    /// `buses` is empty unless the rig drives virtual time. `tuner` is null without a live parameter.
    RigLink(UniqueFd socket, Dataflow& dataflow, const Clock& clock, Injector& injector,
            std::span<can::SimulatedBus* const> buses, ITuner* tuner);

    /// Obeys the rig until it hangs up, or the run is over.
    Result<void> serve(const Run& run);

private:
    Result<void> obey(std::string_view line, const Run& run);
    Result<void> take_event(std::string_view line, const Run& run);
    Result<void> give_key(std::string_view seed_text);
    Result<void> give_parameter(std::string_view name);
    Result<void> keep_latest(std::string_view name);
    Result<void> add_probe(std::string_view request, const Run& run);
    Result<void> report_probes(const Run& run);
    Result<void> advance(std::string_view request, const Run& run);
    [[nodiscard]] Result<std::pair<std::size_t, can::Frame>> read_frame(std::string_view line) const;
    [[nodiscard]] Result<std::uint64_t> checksum_of(std::string_view line) const;
    void say(const std::string& text);

    LineSocket socket_;
    Dataflow& dataflow_;
    const Clock& clock_;
    Injector& injector_;
    std::span<can::SimulatedBus* const> buses_;
    ITuner* tuner_;
    std::deque<can::Tap> sent_;
    std::optional<can::Event> sample_;  // whose bytes are still coming
    std::deque<ipc::Probe> probes_;
    std::map<std::size_t, ipc::Probe> copiers_;  // by topic
    std::string report_;                         // of the probes, so far
    std::uint32_t switches_read_ = 0;
};

}  // namespace executor::runtime
