#include "tools/ctl/signal_table.hpp"

#include "tools/ctl/log_stream.hpp"
#include "tools/ctl/signal_choice.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {
namespace {

class SignalTable {
public:
    SignalTable(const TableOptions& options, SignalChoice& choice, const WriteText& write)
        : options_{options}, choice_{choice}, write_{write}, columns_{choice.order()}, cells_(columns_.size()) {
        for (const std::size_t column : columns_) text_ += ',' + csv_field(choice.name_of(choice.series()[column]));
        text_ += '\n';
    }

    /// It stops at `last`, since a log that is being recorded has more by now.
    Result<void> fill(LogStream& stream, Time first, Time last) {
        next_row_ = first;
        for (const auto* entry = stream.next(); entry != nullptr && entry->frame.time <= last; entry = stream.next()) {
            while (next_row_ < entry->frame.time) EXECUTOR_TRY(add_row());
            if (const auto* source = choice_.find(*entry)) take(*source, entry->frame);
        }
        while (next_row_ <= last) EXECUTOR_TRY(add_row());
        return write_(text_);
    }

private:
    struct Cell {
        can::dbc::Value value;
        Time time = Time::max();  // of no frame yet
        std::string text;         // empty until a row needs it
    };

    void take(const SignalChoice::Stream& source, const can::Frame& frame) {
        source.for_each_present(frame, [&](const SignalChoice::Stream::Member& member) {
            if (member.series >= cells_.size()) return;  // the log was replaced
            Cell& cell = cells_[member.series];
            cell.value = can::dbc::value_of(*member.signal, frame);
            cell.time = frame.time;
            cell.text.clear();
        });
    }

    Result<void> add_row() {
        append_time(text_, next_row_);
        for (const std::size_t column : columns_) {
            Cell& cell = cells_[column];
            text_ += ',';
            if (cell.time > next_row_ || next_row_ - cell.time > options_.max_age) continue;
            if (cell.text.empty()) append_value(cell.text, cell.value);
            text_ += cell.text;
        }
        text_ += '\n';
        next_row_ += options_.every;
        if (text_.size() < 65536) return {};
        EXECUTOR_TRY(write_(text_));
        text_.clear();
        return {};
    }

    const TableOptions& options_;
    SignalChoice& choice_;
    const WriteText& write_;
    std::vector<std::size_t> columns_;
    std::vector<Cell> cells_;
    std::string text_ = "time";
    Time next_row_{};
};

}  // namespace

Result<void> tabulate(const TableOptions& options, const WriteText& write, Console& console) {
    if (std::error_code ignored; std::filesystem::is_other(options.log, ignored)) {
        return Error{fmt::format("'{}' is not a file, and a table needs to read its log twice", options.log),
                     "save the log first"};
    }
    auto choice = SignalChoice::make(options.dbc_files, options.signals, {}, console);
    EXECUTOR_TRY(choice);
    // The first row has the values from before it.
    Selection selection = options.selection;
    selection.from.reset();
    const auto open = [&] { return LogStream::open({options.log}, selection, LogStream::Times::steady, console); };
    auto survey = open();
    EXECUTOR_TRY(survey);
    survey->join_transfers(choice->buses());
    Time last{};
    for (const auto* entry = survey->next(); entry != nullptr && !choice->is_full(); entry = survey->next()) {
        static_cast<void>(choice->find(*entry));
        last = entry->frame.time;
    }
    Result<void> whole = survey->finish();
    if (choice->series().empty()) EXECUTOR_TRY(whole);
    EXECUTOR_TRY(choice->finish());
    const Time first =
        std::max(survey->start(), options.selection.from.value_or(Moment{}).in_log_from(survey->start()));
    if (first > last) {
        return Error{
            fmt::format("--from is after the last frame of '{}' that is selected, at {}", options.log, time_text(last)),
            "a time with a unit, such as 10s, counts from the first frame"};
    }

    auto stream = open();
    EXECUTOR_TRY(stream);
    stream->join_transfers(choice->buses());
    EXECUTOR_TRY(SignalTable{options, *choice, write}.fill(*stream, first, last));
    return whole;
}

}  // namespace executor::ctl
