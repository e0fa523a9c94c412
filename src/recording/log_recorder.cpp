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

Result<std::vector<std::string>> LogRecorder::open_files() {
    std::vector<std::string> notes;
    for (Log& log : logs_) {
        auto writer = LogWriter::create(log.path, old_);
        EXECUTOR_TRY(writer);
        for (const Source& source : sources_) writer->declare(source.interface);
        if (!writer->file().note().empty()) notes.push_back(writer->file().note());
        log.writer.emplace(std::move(*writer));
    }
    return notes;
}

Time LogRecorder::step() noexcept {
    const Time now = clock_.now();
    write_until(now - lag_);
    return now + 20ms;
}

void LogRecorder::write_events() {
    for (Event& event : journal_->take(reader_)) {
        event.time = timeline_.to_log(event.time);
        std::string line;
        append_event(line, event);
        for (Log& log : logs_) {
            if (log.writer && !log.sent_only && !log.writer->append_comment(line))
                has_lost_change_ = has_lost_change_ || event.kind != Event::Kind::switched;
        }
    }
}

void LogRecorder::write_until(Time time) {
    if (journal_ != nullptr) write_events();
    for (Source& source : sources_) {
        source.tap.frames.read([&](const Frame& frame) { pending_.push_back({frame, &source}); });
    }
    std::ranges::stable_sort(pending_, {}, [](const Pending& entry) { return entry.frame.time; });
    const auto ripe = std::ranges::find_if(pending_, [&](const Pending& entry) { return entry.frame.time > time; });
    for (Log& log : logs_) {
        if (!log.writer) continue;
        for (const Pending& pending : std::span{pending_.begin(), ripe}) {
            LogEntry entry{pending.source->interface, pending.frame, pending.source->direction == Direction::sent};
            if (log.sent_only && !entry.sent) continue;
            entry.frame.time = std::chrono::round<std::chrono::microseconds>(timeline_.to_log(entry.frame.time));
            log.writer->append(entry);
        }
        if (auto flushed = log.writer->flush(); !flushed) {
            if (on_failure_) on_failure_(flushed.error());
            outcome_ = std::move(flushed);
            log.writer.reset();
        }
    }
    pending_.erase(pending_.begin(), ripe);
}

Result<void> LogRecorder::finish(bool is_whole) {
    write_until(never);
    for (Log& log : logs_) {
        if (log.writer && is_whole) EXECUTOR_TRY(log.writer->file().commit());
        if (log.writer && !is_whole) log.writer->file().salvage();
    }
    EXECUTOR_TRY(outcome_);
    std::uint64_t lost = 0;
    for (const Source& source : sources_) lost += source.tap.frames.lost();
    if (lost == 0) return {};
    return Error{fmt::format("{} frames are missing from the recording, which could not keep up", lost),
                 "record to a faster disk, or replay at a lower --speed"};
}

std::vector<std::string> LogRecorder::warnings() const {
    std::vector<std::string> warnings;
    if (has_lost_change_) warnings.emplace_back("only a .log keeps the changes of parameters, which a replay needs");
    for (const Log& log : logs_) {
        if (log.writer) std::ranges::move(log.writer->warnings(), std::back_inserter(warnings));
    }
    return warnings;
}

}  // namespace executor::can
