#include "src/recording/log_recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace executor::can {

using namespace std::chrono_literals;

Result<std::unique_ptr<LogRecorder>> LogRecorder::create(const Clock& clock, std::filesystem::path all,
                                                         std::filesystem::path sent, OldFile old,
                                                         OnFailure on_failure) {
    std::unique_ptr<LogRecorder> recorder{new LogRecorder{clock, old, std::move(on_failure)}};
    if (!all.empty()) recorder->logs_.push_back({std::move(all), false});
    if (!sent.empty()) recorder->logs_.push_back({std::move(sent), true});
    for (const Log& log : recorder->logs_) EXECUTOR_TRY(check_log_output(log.path, old));
    return recorder;
}

Tap* LogRecorder::tap(std::string interface, Direction direction) {
    if (direction == Direction::received && std::ranges::all_of(logs_, &Log::sent_only)) return nullptr;
    return &sources_.emplace_back(std::move(interface), direction).tap;
}

void LogRecorder::follow(Journal& journal, RunState run, std::span<const ipc::detail::FieldConfig> fields) {
    if (!logs_.empty() && !logs_[0].sent_only && is_mcap_log(logs_[0].path)) messages_.emplace(std::move(run), fields);
    journal_ = &journal;
    reader_ = journal.add_reader(messages_.has_value());
}

Result<std::vector<std::string>> LogRecorder::open_files() {
    std::vector<std::string> notes;
    for (Log& log : logs_) {
        auto writer = LogWriter::create(log.path, old_);
        EXECUTOR_TRY(writer);
        for (const Source& source : sources_) writer->declare(source.interface);
        if (messages_ && !log.sent_only) messages_->declare(*writer->mcap());
        if (!writer->file().note().empty()) notes.push_back(writer->file().note());
        log.writer.emplace(std::move(*writer));
    }
    return notes;
}

void LogRecorder::start(const LogTimeline& timeline, Duration lag) {
    timeline_ = timeline;
    lag_ = lag;
    if (messages_) messages_->start(timeline);
}

Time LogRecorder::step() noexcept {
    const Time now = clock_.now();
    collect();
    write_until(now - lag_);
    return now + 20ms;
}

void LogRecorder::write_events() {
    for (Event& event : journal_->take(reader_)) {
        if (messages_) {
            if (logs_[0].writer) messages_->add(std::move(event));
            continue;
        }
        event.time = timeline_.to_log(event.time);
        std::string line;
        append_event(line, event);
        for (Log& log : logs_) {
            if (log.writer && !log.sent_only && !log.writer->append_comment(line))
                has_lost_change_ = has_lost_change_ || event.kind != Event::Kind::switched;
        }
    }
}

void LogRecorder::collect() {
    if (journal_ != nullptr) write_events();
    if (messages_ && logs_[0].writer) messages_->collect(clock_.now(), losses().sum());
    for (Source& source : sources_) {
        source.tap.frames.read([&](const Frame& frame) { pending_.push_back({frame, &source}); });
    }
    std::ranges::stable_sort(pending_, {}, [](const Pending& entry) { return entry.frame.time; });
}

void LogRecorder::write_frames(Log& log, std::span<const Pending> frames, Time time) {
    mcap::Writer* const mcap = messages_ && !log.sent_only ? log.writer->mcap() : nullptr;
    for (const Pending& pending : frames) {
        LogEntry entry{pending.source->interface, pending.frame, pending.source->direction == Direction::sent};
        if (log.sent_only && !entry.sent) continue;
        entry.frame.time = timeline_.to_stamp(entry.frame.time);
        if (mcap != nullptr) messages_->write_until(entry.frame.time, *mcap);
        log.writer->append(entry);
    }
    if (mcap != nullptr) messages_->write_until(time == never ? never : timeline_.to_stamp(time), *mcap);
}

void LogRecorder::write_until(Time time) {
    // Each flush ends a chunk of an MCAP file, and short ones pack badly and swell its index.
    constexpr Duration chunk_length = 500ms;
    const auto ripe = std::ranges::find_if(pending_, [&](const Pending& entry) { return entry.frame.time > time; });
    for (Log& log : logs_) {
        if (!log.writer) continue;
        write_frames(log, {pending_.begin(), ripe}, time);
        if (time < log.flush_due && !log.writer->is_full()) continue;
        log.flush_due = time != never && log.writer->mcap() != nullptr ? time + chunk_length : Time::min();
        if (auto flushed = time == never ? log.writer->finish() : log.writer->flush(); !flushed) {
            if (on_failure_) on_failure_(flushed.error());
            outcome_ = std::move(flushed);
            log.writer.reset();
        }
    }
    pending_.erase(pending_.begin(), ripe);
}

Result<void> LogRecorder::finish(bool is_whole, Time end) {
    collect();
    if (messages_) messages_->end(std::min(end, clock_.now()));
    write_until(never);
    for (Log& log : logs_) {
        if (log.writer && is_whole) EXECUTOR_TRY(log.writer->file().commit());
        if (log.writer && !is_whole) log.writer->file().salvage();
    }
    EXECUTOR_TRY(outcome_);
    const Losses lost = losses();
    std::vector<std::string> parts;
    if (lost.frames > 0) parts.push_back(fmt::format("{} frames", lost.frames));
    if (lost.samples > 0) parts.push_back(fmt::format("{} samples of {}", lost.samples, messages_->names_of_lossy()));
    if (lost.log_lines > 0) parts.push_back(fmt::format("{} log lines", lost.log_lines));
    if (parts.empty()) return {};
    return Error{fmt::format("{} are missing from the recording, which could not keep up", fmt::join(parts, " and ")),
                 "record to a faster disk, or replay at a lower --speed"};
}

LogRecorder::Losses LogRecorder::losses() const noexcept {
    Losses lost{0, messages_ ? messages_->lost_samples() : 0, journal_ != nullptr ? journal_->lost_lines() : 0};
    for (const Source& source : sources_) lost.frames += source.tap.frames.lost();
    return lost;
}

std::vector<std::string> LogRecorder::warnings() const {
    std::vector<std::string> warnings;
    if (has_lost_change_)
        warnings.emplace_back("only a .log or an .mcap keeps the changes of parameters, which a replay needs");
    for (const Log& log : logs_) {
        if (log.writer) std::ranges::move(log.writer->warnings(), std::back_inserter(warnings));
    }
    return warnings;
}

}  // namespace executor::can
