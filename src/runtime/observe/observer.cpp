#include "src/runtime/observe/observer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace executor::runtime {

Result<void> Observer::attach(Imports& imports, const monitor::Counter* alarms) {
    constexpr std::size_t records = 2048;  // of each task, between two steps
    if (!options_.trace.empty()) {
        EXECUTOR_TRY(check_output(options_.trace, TraceFile::kind));
        trace_.emplace(options_.trace, dataflow_);
        for (monitor::Chain& chain : dataflow_.chains()) chain.passages = &passages_.emplace_back(records);
    }
    if (!options_.flight_folder.empty()) {
        auto recorder = FlightRecorder::create(options_, dataflow_, imports, notify_);
        EXECUTOR_TRY(recorder);
        flight_recorder_ = std::move(*recorder);
        if (alarms != nullptr) flight_recorder_->watch("the watchdog gave an alarm", *alarms);
    }
    for (std::size_t task = 0; task < options_.config.tasks.size() && (trace_ || flight_recorder_); ++task)
        dataflow_.tasks()[task].ports.counters().report_to(runs_.emplace_back(records));
    return {};
}

Result<void> Observer::open_files() {
    if (!trace_) return {};
    const auto note = trace_->open(options_.old_recordings());
    EXECUTOR_TRY(note);
    if (!note->empty()) notify_(*note);
    return {};
}

void Observer::start(const can::LogTimeline& timeline) {
    start_ = timeline.clock_start;
    if (trace_) trace_->start(start_);
    // A recording has the system's own time, whatever the pace of a replay.
    if (flight_recorder_) flight_recorder_->start({timeline.clock_start, timeline.log_start});
}

Time Observer::step() noexcept {
    const Time now = clock_.now();
    print_logs();
    drain_records();
    if (flight_recorder_) flight_recorder_->step();
    const bool dozes = dataflow_.is_idle() && !flight_recorder_ && !trace_ && !options_.virtual_time();
    return now + (dozes ? idle_pause : std::chrono::milliseconds{20});
}

void Observer::read_changes(Lines& lines) {
    using enum can::Event::Kind;
    const std::uint32_t lost = dataflow_.modes().read_switches(switches_read_, [&](const Modes::Switch& change) {
        const can::Event::Kind kind = change.state.is_held ? hold : (change.state.was_ordered ? mode : switched);
        journal_.note({change.time, kind, std::string{options_.config.modes[change.state.mode].name}});
    });
    if (lost > 0) notify_(fmt::format("warning: {} switches of the mode came too fast to be recorded", lost));
    for (can::Event& event : journal_.take(reader_)) {
        const std::string text = event.kind == tune ? fmt::format("{} is now {}", event.name, excerpt(event.text, 200))
                                                    : "the mode is now " + event.name;
        lines.emplace_back(event.time, fmt::format("[{:>11}] {}", can::format_seconds(event.time - start_), text));
        if (flight_recorder_) flight_recorder_->keep(std::move(event));
    }
}

void Observer::print_logs() {
    Lines lines;
    read_changes(lines);
    for (std::size_t task = 0; task < options_.config.tasks.size(); ++task) {
        std::optional<CpuTask>& on_cpu = dataflow_.tasks()[task].on_cpu;
        if (!on_cpu) continue;
        on_cpu->log().lines.read([&](const detail::LogLine& line) {
            const std::string text = text_of(line);
            journal_.note_log_line({.time = line.time,
                                    .kind = can::Event::Kind::log,
                                    .name = std::string{options_.config.tasks[task].name},
                                    .text = text});
            if (trace_) trace_->add_note(task, line.time, text);
            lines.emplace_back(line.time, fmt::format("[{:>11}] {}: {}", can::format_seconds(line.time - start_),
                                                      options_.config.tasks[task].name, text));
        });
    }
    std::ranges::stable_sort(lines, {}, [](const auto& line) { return line.first; });
    for (const auto& [time, text] : lines) notify_(text);
}

void Observer::drain_records() {
    for (std::size_t task = 0; task < runs_.size(); ++task) {
        runs_[task].read([&](const RunRecord& run) {
            if (trace_) trace_->add(task, run);
            if (flight_recorder_) flight_recorder_->add(task, run);
        });
    }
    if (!trace_) return;
    for (std::size_t chain = 0; chain < passages_.size(); ++chain)
        passages_[chain].read([&](const monitor::Passage& passage) { trace_->add(chain, passage); });
    if (const Result<void> written = trace_->flush(); !written) {
        notify_("warning: the trace has stopped: " + written.error().message);
        errors_.push_back(written.error());
    }
}

std::vector<Error> Observer::finish(const std::string& crash) {
    if (flight_recorder_ && !crash.empty()) flight_recorder_->demand(crash);
    print_logs();
    drain_records();
    std::uint64_t lost = 0;
    for (const auto& feed : runs_) lost += feed.lost();
    for (const auto& feed : passages_) lost += feed.lost();
    if (lost > 0) notify_(fmt::format("warning: {} runs came too fast for the trace or the flight recorder", lost));
    for (const Result<void>& finished : {trace_ ? trace_->close() : Result<void>{},
                                         flight_recorder_ ? flight_recorder_->finish(clock_.now()) : Result<void>{}}) {
        if (!finished) errors_.push_back(finished.error());
    }
    return errors_;
}

}  // namespace executor::runtime
