#include "tools/ctl/log_stream.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "can/bus/replay.hpp"
#include "tools/ctl/value_text.hpp"

namespace executor::ctl {

Result<LogStream> LogStream::open(const std::vector<std::string>& logs, const Selection& selection, Times times,
                                  Console& console, Entries entries) {
    if (logs.size() > most_logs)
        return Error{fmt::format("these are more than {} logs", most_logs), "merge them in groups"};
    LogStream stream{selection, times, console};
    for (const std::string& log : logs) {
        auto reader = can::LogReader::open(log);
        EXECUTOR_TRY(reader);
        if (entries == Entries::messages_too) reader->give_messages();
        Input& input = stream.inputs_.emplace_back(Input{std::move(*reader)});
        stream.advance(input);
        if (!stream.damage_.empty()) return stream.damage_[0];
        if (input.has_entry) stream.start_ = std::min(stream.start_, input.entry.frame.time);
        if (!input.has_entry && logs.size() > 1) console.warn(fmt::format("the log '{}' has no frames", log));
        stream.names_ += fmt::format("{}'{}'", stream.names_.empty() ? "" : ", ", log);
    }
    if (!stream.has_frames()) return stream;
    if (selection.from) stream.from_ = selection.from->in_log_from(stream.start_);
    if (selection.to) stream.to_ = selection.to->in_log_from(stream.start_);
    return stream;
}

void LogStream::end_with(Input& input, const Error& error) {
    input.has_entry = false;
    damage_.push_back(error);
}

void LogStream::queue_events(can::LogReader& reader) {
    for (const std::string& line : std::exchange(reader.events(), {})) {
        const auto event = can::parse_event(line);  // or it is just a comment
        if (event) events_.emplace(event->time, *event);
    }
}

void LogStream::advance(Input& input) {
    const auto read = input.reader.next(input.entry);
    if (!input.reader.events().empty()) queue_events(input.reader);
    if (!read) return end_with(input, read.error());
    input.has_entry = *read;
    if (!input.has_entry || times_ == Times::as_logged) return;
    Time& time = input.entry.frame.time;
    if (input.latest != Time::min()) {
        if (const auto steady = can::check_time_gap(input.reader, time - input.latest); !steady)
            return end_with(input, steady.error());
    }
    input.latest = time = std::max(time, input.latest);
}

LogStream::Interface* LogStream::interface_of(std::string_view logged) {
    for (Interface& known : interfaces_) {
        if (known.logged == logged) return &known;
    }
    if (interfaces_.size() == most_interfaces) return nullptr;
    std::string name{selection_.interfaces.empty() ? logged : ""};
    for (const ChosenInterface& chosen : selection_.interfaces) {
        if (chosen.logged == logged) name = chosen.name;
    }
    return &interfaces_.emplace_back(Interface{std::string{logged}, std::move(name)});
}

bool LogStream::has_chosen_id(const can::Frame& frame) {
    bool is_chosen = selection_.ids.empty();
    for (std::size_t i = 0; i < has_id_.size(); ++i) {
        if (!selection_.ids[i].contains(frame)) continue;
        has_id_[i] = 1;
        is_chosen = true;
    }
    return is_chosen;
}

bool LogStream::select(const can::Frame& frame) {
    if (frame.time < from_ || frame.time >= to_ || !has_chosen_id(frame)) return false;
    ++selected_;
    return true;
}

void LogStream::join(Interface& interface, const can::Frame& frame) {
    if (buses_ == nullptr || frame.error || frame.remote || !Transfers::is_j1939(frame)) return;
    if (!interface.transfers) interface.transfers = std::make_unique<Transfers>();
    const auto whole = interface.transfers->join_j1939(frame, bus_for(*buses_, interface.name).decoder);
    has_joined_ = whole && select(*whole);
    if (has_joined_) joined_ = {interface.name, *whole};
}

LogStream::Input* LogStream::take_earliest() {
    if (taken_ != nullptr) advance(*taken_);
    taken_ = nullptr;
    for (Input& input : inputs_) {
        if (input.has_entry && (taken_ == nullptr || input.entry.frame.time < taken_->entry.frame.time))
            taken_ = &input;
    }
    return taken_;
}

const can::LogEntry* LogStream::next() {
    while (true) {
        if (std::exchange(has_joined_, false)) return &joined_;
        if (take_earliest() == nullptr) return nullptr;
        if (++frames_ % 8192 == 0) show_progress();
        can::LogEntry& entry = taken_->entry;
        end_ = std::max(end_, entry.frame.time);
        if (entry.message != nullptr) {
            if (entry.frame.time >= to_) continue;
            selected_ += entry.frame.time >= from_ ? 1U : 0U;
            return &entry;
        }
        Interface* const interface = interface_of(entry.interface);
        if (interface == nullptr) {
            Input& input = *std::exchange(taken_, nullptr);
            end_with(input,
                     {fmt::format("{}: there are more than {} interfaces", input.reader.position(), most_interfaces),
                      "check that this is a log"});
            continue;
        }
        if (interface->name.empty()) continue;
        join(*interface, entry.frame);
        entry.interface = interface->name;
        if (select(entry.frame)) return &entry;
    }
}

std::vector<const can::mcap::Reader*> LogStream::mcap_readers() const {
    std::vector<const can::mcap::Reader*> readers;
    for (const Input& input : inputs_) {
        if (input.reader.mcap() != nullptr) readers.push_back(input.reader.mcap());
    }
    return readers;
}

void LogStream::show_progress() const {
    std::optional<double> mean = 0;
    for (const Input& input : inputs_) {
        const auto fraction = input.reader.fraction_read();
        mean = mean && fraction ? std::optional{*mean + *fraction / static_cast<double>(inputs_.size())} : std::nullopt;
    }
    console_->show_progress(frames_, mean);
}

void LogStream::warn_of_selection() const {
    for (std::size_t i = 0; i < has_id_.size(); ++i) {
        if (has_id_[i] == 0)
            console_->warn(fmt::format("--id {} selects no frame of {}", selection_.ids[i].text, names_));
    }
    for (const ChosenInterface& chosen : selection_.interfaces) {
        const auto is_it = [&](const Interface& seen) { return seen.logged == chosen.logged; };
        if (std::ranges::none_of(interfaces_, is_it))
            console_->warn(fmt::format("--interface {} selects no frame of {}", chosen.logged, names_));
    }
    if (selection_.from && Time{} < from_ && from_ < start_ - std::chrono::seconds{1}) {
        console_->warn(
            fmt::format("--from is before the first frame, at {}; with a unit, as in 10s, it counts from there",
                        time_text(start_)));
    }
}

Result<void> LogStream::finish() {
    for (const Input& input : inputs_) {
        for (const std::string& warning : input.reader.warnings()) console_->warn(warning);
    }
    std::uint64_t broken = 0;
    for (const Interface& interface : interfaces_)
        broken += interface.transfers ? interface.transfers->count_broken() : 0;
    if (broken > 0) console_->warn(fmt::format("{} transfers of J1939 are not whole, and give no signals", broken));
    if (!damage_.empty()) {
        for (const Error& other : std::span{damage_}.subspan(1)) console_->warn(other.message);
        return damage_[0];
    }
    if (!has_frames())
        return Error{fmt::format("the log {} has no frames", names_),
                     "record one: executor-ctl record --interface can0 drive.log"};
    if (selected_ > 0) {
        warn_of_selection();
        return {};
    }
    std::string interfaces;
    for (const Interface& seen : interfaces_) {
        if (interfaces.size() < 200) interfaces += (interfaces.empty() ? "" : ", ") + excerpt(seen.logged, 20);
    }
    return Error{fmt::format("no frame of {} is selected: its stamps are {} to {}, on {}", names_, time_text(start_),
                             time_text(end_), interfaces),
                 "a time with a unit, such as 10s, counts from the first frame; ids are hex, and `executor-ctl stats` "
                 "lists them"};
}

}  // namespace executor::ctl
