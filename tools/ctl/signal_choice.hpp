#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "can/codec/log/log_entry.hpp"
#include "tools/ctl/dbc_files.hpp"

namespace executor::ctl {

/// Finds the signals that a command's patterns name, as their messages turn up in frames.
/// A pattern is [[INTERFACE.]MESSAGE.]SIGNAL, with a shell's wildcards. Threads: one. Realtime: unsafe.
class SignalChoice {
public:
    static constexpr std::size_t most_series = 16'000;  // a spreadsheet has room for a few more columns

    /// A message on one interface. A J1939 message is one stream for each source and destination.
    struct Stream {
        struct Member {
            const can::dbc::Signal* signal;
            std::size_t series;
        };

        std::size_t index;
        std::string interface;
        const can::dbc::Message* message;
        std::string id;  ///< of its first frame
        std::vector<Member> members{};

        /// Calls `visit(const Member&)` for the chosen signals that the frame has.
        template <class Visit>
        void for_each_present(const can::Frame& frame, Visit visit) const {
            for (const Member& member : members) {
                if (can::dbc::is_present(*message, *member.signal, frame)) visit(member);
            }
        }
    };

    /// The signals of one name in a stream.
    struct Series {
        const Stream* stream;
        const can::dbc::Signal* signal;  ///< the first
        std::size_t pattern;
    };

    /// No patterns choose every signal.
    [[nodiscard]] static Result<SignalChoice> make(const std::vector<std::string>& dbc_files,
                                                   std::vector<std::string> patterns, std::vector<std::string> ignored,
                                                   Console& console);

    /// Fails unless the DBC files have such a signal.
    Result<void> check_pattern(const std::string& pattern) const;
    [[nodiscard]] static bool matches(const std::string& pattern, const Stream& stream, const can::dbc::Signal& signal);

    /// Null if no DBC file describes the frame, or after the limit has been reached.
    [[nodiscard]] const Stream* find(const can::LogEntry& entry);
    [[nodiscard]] bool is_full() const noexcept { return is_full_; }

    [[nodiscard]] const std::vector<DbcBus>& buses() const noexcept { return buses_; }

    /// These grow with find().
    [[nodiscard]] const std::deque<Stream>& streams() const noexcept { return streams_; }
    [[nodiscard]] const std::vector<Series>& series() const noexcept { return series_; }

    /// Positions in series(): by pattern, then by interface and id.
    [[nodiscard]] std::vector<std::size_t> order() const;
    /// The message's name, with its interface and its id where another stream has that name too.
    [[nodiscard]] std::string name_of(const Stream& stream) const;
    [[nodiscard]] std::string name_of(const Series& series) const {
        return name_of(*series.stream) + '.' + series.signal->name;
    }

    /// After the last frame: warns of patterns that found nothing, and fails if none did, or past the limit.
    Result<void> finish() const;

private:
    struct Interface {
        std::string name;
        const DbcBus* bus;
    };

    SignalChoice(std::vector<DbcBus> buses, Console& console) : buses_{std::move(buses)}, console_{&console} {}
    const Stream* add_stream(const Interface& interface, const can::dbc::Message& message, const can::Frame& frame);

    std::vector<DbcBus> buses_;
    Console* console_;
    std::vector<std::string> patterns_;
    std::vector<std::string> ignored_;
    std::vector<Interface> interfaces_;
    std::unordered_map<std::uint64_t, const Stream*> by_id_;
    std::multimap<std::string_view, const Stream*> by_name_;
    std::deque<Stream> streams_;
    std::vector<Series> series_;
    bool is_full_ = false;
};

}  // namespace executor::ctl
