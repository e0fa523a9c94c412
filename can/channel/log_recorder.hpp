#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "can/channel/replay.hpp"
#include "can/channel/tap.hpp"
#include "can/codec/log/log_file.hpp"
#include "src/core/runnable.hpp"

namespace executor::can {

/// Merges the frames of many taps into logs, in time order, away from the channels' threads.
/// Threads: set-up, then its host's. Realtime: unsafe.
class LogRecorder final : public IRunnable {
public:
    enum class Direction : std::uint8_t { received, sent };

    /// An empty path leaves that log out. The files are checked now, and replaced only by start().
    [[nodiscard]] static Result<std::unique_ptr<LogRecorder>> create(const Clock& clock, std::filesystem::path all,
                                                                     std::filesystem::path sent);

    /// Null if no log wants these frames.
    Tap* tap(std::string interface, Direction direction);

    Result<void> open_files();
    void set_timeline(const LogTimeline& timeline) noexcept { timeline_ = timeline; }

    Time step() noexcept override;

    /// Writes the rest. Fails if any frame is missing from a log.
    Result<void> finish();

private:
    struct Source {
        Source(std::string name, Direction way) : interface { std::move(name) }, direction{way} {
        }
        std::string interface;
        Direction direction;
        Tap tap;
    };
    struct Log {
        std::filesystem::path path;
        bool sent_only = false;
        std::optional<LogWriter> writer{};
    };
    struct Pending {
        Frame frame;
        const Source* source;
    };

    explicit LogRecorder(const Clock& clock) : clock_{clock} {}
    void write_until(Time time);

    const Clock& clock_;
    LogTimeline timeline_;
    std::deque<Source> sources_;
    std::vector<Log> logs_;
    std::vector<Pending> pending_;
    Result<void> outcome_;
};

}  // namespace executor::can
