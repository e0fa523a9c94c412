#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "can/bus/replay.hpp"
#include "src/recording/flight_log.hpp"
#include "src/runtime/dataflow/imports.hpp"
#include "src/topic/sample_tap.hpp"

namespace executor::runtime {

/// Keeps the last seconds of a system's input, and writes them out when something goes wrong.
/// Threads: set-up, then one ordinary thread. Realtime: unsafe.
class FlightRecorder {
public:
    /// Makes the folder, and puts its taps on the channels and the imports.
    [[nodiscard]] static Result<std::unique_ptr<FlightRecorder>> create(const Options& options, Dataflow& dataflow,
                                                                        Imports& imports, Notify notify);

    /// Each rise of `counter` is a reason for a recording.
    void watch(std::string reason, const monitor::Counter& counter) {
        alarms_.push_back({std::move(reason), &counter});
    }
    void start(const can::LogTimeline& timeline) noexcept;
    void add(std::size_t task, const RunRecord& run);
    void keep(can::Event event);
    /// Makes a recording due at once, however many there have been.
    void demand(const std::string& reason);
    /// Collects the input, and writes a recording if one is due.
    void step();
    /// Writes what is still due. Fails if any recording could not be written.
    Result<void> finish(Time now);

    /// Set by SIGUSR1. Threads: any, also a signal handler.
    static inline std::atomic<bool> is_requested{false};

private:
    struct Alarm {
        std::string reason;
        const monitor::Counter* counter;
        std::uint64_t seen = 0;
    };
    struct Source {
        can::Tap tap;
        can::Link link = can::Link::up;
    };
    struct KeptFrame {
        can::Frame frame;
        std::size_t channel;
    };

    FlightRecorder(const Options& options, Dataflow& dataflow, Notify notify)
        : options_{options}, dataflow_{dataflow}, notify_{std::move(notify)} {}

    void watch_channel(Channel& channel);
    void watch_import(ipc::Importer& inlet);
    void collect(Time now);
    void forget(Time now);
    void raise(const std::string& reason, Time now);
    [[nodiscard]] can::FlightLog describe(Time now) const;
    void write(Time now);

    const Options& options_;
    Dataflow& dataflow_;
    Notify notify_;
    can::LogTimeline timeline_;
    std::deque<Source> sources_;
    std::deque<std::pair<std::string_view, ipc::SampleTap>> sample_taps_;
    std::vector<Alarm> alarms_;
    std::vector<bool> lost_devices_;

    std::deque<KeptFrame> frames_;
    std::deque<can::Event> events_;
    std::map<std::string, can::Event> standing_;  // older ones that still hold
    std::size_t bytes_ = 0;
    Time whole_since_{};  // nothing is forgotten after this

    std::vector<std::string> reasons_;
    Time due_ = never;
    Time quiet_until_{};
    unsigned written_ = 0;
    Result<void> outcome_;
};

}  // namespace executor::runtime
