#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "can/codec/log/log_file.hpp"
#include "src/recording/event.hpp"
#include "tools/ctl/console.hpp"
#include "tools/ctl/dbc_files.hpp"
#include "tools/ctl/selection.hpp"
#include "tools/ctl/transfers.hpp"

namespace executor::ctl {

/// The selected frames of one log, or of several merged by time. Threads: one. Realtime: unsafe.
class LogStream {
public:
    static constexpr std::size_t most_logs = 256;
    static constexpr std::size_t most_interfaces = 1024;

    enum class Times : std::uint8_t {
        as_logged,
        steady  ///< as in a replay: a frame that is a little early takes the time of the one above, and a jump is
                ///< damage
    };

    enum class Entries : std::uint8_t {
        frames,
        messages_too  ///< of MCAP files; they count as frames, but only --to leaves any out
    };

    /// Fails unless the start of every log can be read.
    [[nodiscard]] static Result<LogStream> open(const std::vector<std::string>& logs, const Selection& selection,
                                                Times times, Console& console, Entries entries = Entries::frames);

    /// From now on, a long J1939 message of `buses` follows its transfer's last frame, as if it were a frame too.
    void join_transfers(const std::vector<DbcBus>& buses) noexcept { buses_ = &buses; }
    [[nodiscard]] bool is_joined(const can::LogEntry& entry) const noexcept { return &entry == &joined_; }

    /// Valid until the next call; null at the end. Damage ends only the log that has it.
    [[nodiscard]] const can::LogEntry* next();

    /// With `messages_too`: whether an event of the logs' comments is due by then, and the earliest. --to holds too.
    [[nodiscard]] bool has_event(Time until) const noexcept {
        return !events_.empty() && events_.begin()->first <= until && events_.begin()->first < to_;
    }
    [[nodiscard]] can::Event take_event() { return std::move(events_.extract(events_.begin()).mapped()); }

    /// The stamp of the first frame, selected or not.
    [[nodiscard]] Time start() const noexcept { return start_; }
    /// Where the selection begins.
    [[nodiscard]] Time from() const noexcept { return std::max(from_, start_); }
    [[nodiscard]] bool is_before_selection(Time time) const noexcept { return time < from_; }
    [[nodiscard]] std::vector<const can::mcap::Reader*> mcap_readers() const;
    [[nodiscard]] bool has_frames() const noexcept { return start_ != Time::max(); }
    [[nodiscard]] std::uint64_t selected() const noexcept { return selected_; }

    /// After the end: warns of what was left out, and fails for damage, or if there was no frame to give.
    Result<void> finish();

private:
    struct Input {
        can::LogReader reader;
        can::LogEntry entry{};
        Time latest = Time::min();
        bool has_entry = true;
    };

    struct Interface {
        std::string logged;
        std::string name;  // empty if it is left out
        std::unique_ptr<Transfers> transfers{};
    };

    LogStream(Selection selection, Times times, Console& console)
        : selection_{std::move(selection)}, times_{times}, console_{&console}, has_id_(selection_.ids.size()) {}
    void queue_events(can::LogReader& reader);
    void advance(Input& input);
    void end_with(Input& input, const Error& error);
    [[nodiscard]] Input* take_earliest();
    [[nodiscard]] Interface* interface_of(std::string_view logged);
    void join(Interface& interface, const can::Frame& frame);
    [[nodiscard]] bool select(const can::Frame& frame);
    [[nodiscard]] bool has_chosen_id(const can::Frame& frame);
    void show_progress() const;
    void warn_of_selection() const;

    Selection selection_;
    Times times_;
    Console* console_;
    std::vector<std::uint8_t> has_id_;  // for each range
    std::string names_;                 // of the logs, in quotes
    std::deque<Input> inputs_;          // an entry points into its reader, so neither may move
    Input* taken_ = nullptr;
    std::multimap<Time, can::Event> events_;
    std::deque<Interface> interfaces_;
    const std::vector<DbcBus>* buses_ = nullptr;
    can::LogEntry joined_;
    bool has_joined_ = false;
    Time start_ = Time::max();
    Time end_ = Time::min();
    Time from_ = Time::min();
    Time to_ = Time::max();
    std::uint64_t frames_ = 0;
    std::uint64_t selected_ = 0;
    std::vector<Error> damage_;
};

}  // namespace executor::ctl
