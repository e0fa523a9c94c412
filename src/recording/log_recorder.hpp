#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "can/bus/replay.hpp"
#include "can/channel/tap.hpp"
#include "can/codec/log/log_file.hpp"
#include "src/core/runnable.hpp"
#include "src/recording/journal.hpp"

namespace executor::can {

/// Merges the frames of many taps into logs, in time order, away from the channels' threads. A frame is in its file
/// about 50 ms after it passed, where the end of the process cannot touch it.
/// Threads: set-up, then its host's. Realtime: unsafe.
class LogRecorder final : public IRunnable {
public:
    enum class Direction : std::uint8_t { received, sent };

    /// With its period that makes 50 ms, and leaves its thread as long again to be late before a kill would cost over
    /// 100 ms.
    static constexpr Duration real_time_lag = std::chrono::milliseconds{30};

    /// Called on the host's thread when a log can no longer be written. finish() gives the error again.
    using OnFailure = std::function<void(const Error&)>;

    /// An empty path leaves that log out. The files are checked now, and replaced only by open_files().
    [[nodiscard]] static Result<std::unique_ptr<LogRecorder>> create(const Clock& clock, std::filesystem::path all,
                                                                     std::filesystem::path sent, OldFile old,
                                                                     OnFailure on_failure = {});

    /// Null if no log wants these frames.
    Tap* tap(std::string interface, Direction direction);

    /// The log of all frames then has its events too, as comments.
    void follow(Journal& journal) {
        journal_ = &journal;
        reader_ = journal.add_reader();
    }

    /// Returns lines for the user, on where the old files went.
    Result<std::vector<std::string>> open_files();
    /// Frames younger than `lag` are held back, since another channel may yet deliver an older one.
    void start(const LogTimeline& timeline, Duration lag = real_time_lag) noexcept {
        timeline_ = timeline;
        lag_ = lag;
    }

    Time step() noexcept override;

    /// Writes the rest. Fails if any frame is missing from a log. A run that is not whole replaces no earlier log.
    Result<void> finish(bool is_whole = true);

    /// What the logs' formats could not keep. It holds once the host has stopped.
    [[nodiscard]] std::vector<std::string> warnings() const;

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

    LogRecorder(const Clock& clock, OldFile old, OnFailure on_failure)
        : clock_{clock}, old_{old}, on_failure_{std::move(on_failure)} {}
    void write_until(Time time);
    void write_events();

    const Clock& clock_;
    OldFile old_;
    OnFailure on_failure_;
    LogTimeline timeline_;
    Duration lag_{};
    std::deque<Source> sources_;
    std::vector<Log> logs_;
    std::vector<Pending> pending_;
    Result<void> outcome_;
    Journal* journal_ = nullptr;
    std::size_t reader_ = 0;
    bool has_lost_change_ = false;
};

}  // namespace executor::can
