#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "src/recording/journal.hpp"
#include "src/runtime/observe/flight_recorder.hpp"
#include "src/runtime/observe/trace_file.hpp"

namespace executor::runtime {

/// Takes what the realtime threads have noted to the terminal, the trace and the flight recorder.
/// Threads: set-up, then its host's, an ordinary one. Realtime: unsafe.
class Observer final : public IRunnable {
public:
    Observer(const Options& options, Dataflow& dataflow, can::Journal& journal, Notify notify)
        : options_{options},
          dataflow_{dataflow},
          clock_{dataflow.clock()},
          journal_{journal},
          notify_{std::move(notify)} {}

    [[nodiscard]] static bool is_needed(const Options& options) noexcept {
        return !options.config.tasks.empty() || !options.config.modes.empty() || !options.trace.empty() ||
               !options.flight_folder.empty();
    }

    /// Once the tasks are made. `alarms` are the watchdog's, if there is one.
    Result<void> attach(Imports& imports, const monitor::Counter* alarms);
    Result<void> open_files();
    void start(const can::LogTimeline& timeline);
    Time step() noexcept override;
    /// After its last step. With a `crash`, there is a flight recording for that. Returns what could not be written.
    [[nodiscard]] std::vector<Error> finish(const std::string& crash = {});

private:
    using Lines = std::vector<std::pair<Time, std::string>>;

    void print_logs();
    void read_changes(Lines& lines);
    void drain_records();

    const Options& options_;
    Dataflow& dataflow_;
    const Clock& clock_;
    can::Journal& journal_;
    std::size_t reader_ = journal_.add_reader();
    std::uint32_t switches_read_ = 0;
    Notify notify_;
    Time start_{};
    std::deque<monitor::Feed<RunRecord>> runs_;
    std::deque<monitor::Feed<monitor::Passage>> passages_;
    std::optional<TraceFile> trace_;
    std::unique_ptr<FlightRecorder> flight_recorder_;
    std::vector<Error> errors_;
};

}  // namespace executor::runtime
