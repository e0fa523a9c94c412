#include "tools/ctl/play.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <thread>

#include "can/bus/replay.hpp"
#include "src/support/text.hpp"
#include "tools/ctl/buses.hpp"

namespace executor::ctl {
namespace {

using namespace std::chrono_literals;

/// The buses by their names in the log.
class Buses {
public:
    struct Bus {
        std::string interface;
        std::unique_ptr<can::IBus> socket;
    };

    Result<Bus*> open(std::string_view logged, const std::string& interface) {
        auto socket = open_bus(interface, fmt::format("--interface {}=NAME", excerpt(logged, 20)));
        EXECUTOR_TRY(socket);
        return &buses_.emplace(logged, Bus{interface, std::move(*socket)}).first->second;
    }

    Bus* find(std::string_view logged) {
        const auto found = buses_.find(logged);
        return found == buses_.end() ? nullptr : &found->second;
    }

private:
    std::map<std::string, Bus, std::less<>> buses_;
};

Result<void> send(const Buses::Bus& bus, const can::Frame& frame, const can::LogReader& reader) {
    constexpr Duration patience = 2s;
    // A full device queue cannot be waited for with poll().
    for (const Time limit = monotonic_now() + patience;; std::this_thread::sleep_for(100us)) {
        const bool is_last_try = monotonic_now() > limit;
        const can::SendResult result = bus.socket->send(frame);
        if (result == can::SendResult::sent) return {};
        if (result != can::SendResult::busy) {
            return Error{fmt::format("{}: '{}' refused the frame", reader.position(), bus.interface),
                         frame.fd ? "it is a CAN FD frame: check that the interface is up, with `fd on`"
                                  : "check that the interface is still there, and up"};
        }
        if (is_last_try) {
            return Error{fmt::format("{}: '{}' has taken no frame for {}", reader.position(), bus.interface,
                                     format_duration(patience)),
                         "no other node acknowledges: check the wiring, the termination and the bit rate"};
        }
    }
}

class Player {
public:
    Player(const PlayOptions& options, can::LogReader reader, Console& console)
        : options_{options}, reader_{std::move(reader)}, console_{console} {}

    Result<void> run() {
        for (const auto& route : options_.routes) EXECUTOR_TRY(buses_.open(route.logged, route.interface));
        while (true) {
            const auto entry = reader_.next();
            EXECUTOR_TRY(entry);
            if (!*entry) return conclude();
            EXECUTOR_TRY(take(**entry));
        }
    }

private:
    Result<void> take(const can::LogEntry& entry) {
        const Buses::Bus* bus = buses_.find(entry.interface);
        if (bus == nullptr && !options_.routes.empty()) {
            if (other_frames_++ == 0) other_interface_ = excerpt(entry.interface, 20);
            return {};
        }
        if (entry.frame.error) {
            ++error_frames_;
            return {};
        }
        if (bus == nullptr) {
            const auto opened = buses_.open(entry.interface, excerpt(entry.interface));
            EXECUTOR_TRY(opened);
            bus = *opened;
        }
        const Time time = entry.frame.time;
        if (sent_ == 0) timeline_ = {monotonic_now(), latest_ = time, options_.speed};
        EXECUTOR_TRY(can::check_time_gap(reader_, time - latest_));
        latest_ = std::max(latest_, time);
        std::this_thread::sleep_until(timeline_.to_clock(time));
        EXECUTOR_TRY(send(*bus, entry.frame, reader_));
        console_.show_progress(++sent_, reader_.fraction_read());
        return {};
    }

    Result<void> conclude() {
        for (const std::string& warning : reader_.warnings()) console_.warn(warning);
        if (sent_ == 0) {
            return Error{fmt::format("the log '{}' has no frame to send", options_.log),
                         other_frames_ == 0
                             ? "record one: executor-ctl record --interface can0 drive.log"
                             : fmt::format("it has some on {0}: give --interface {0}=NAME", other_interface_)};
        }
        console_.say(fmt::format("sent {} frames; left out {} of other interfaces, and {} error frames", sent_,
                                 other_frames_, error_frames_));
        return {};
    }

    const PlayOptions& options_;
    can::LogReader reader_;
    Console& console_;
    Buses buses_;
    can::LogTimeline timeline_;
    Time latest_{};
    std::uint64_t sent_ = 0;
    std::uint64_t error_frames_ = 0;
    std::uint64_t other_frames_ = 0;
    std::string other_interface_;
};

}  // namespace

Result<void> play(const PlayOptions& options, Console& console) {
    auto reader = can::LogReader::open(options.log);
    EXECUTOR_TRY(reader);
    return Player{options, std::move(*reader), console}.run();
}

}  // namespace executor::ctl
