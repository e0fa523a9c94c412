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
#include "src/recording/message_recorder.hpp"

namespace executor::can {

/// Merges the frames of many taps into logs, in time order, away from the channels' threads. A frame is in its file
/// about 50 ms after it passed, where the end of the process cannot touch it. For MCAP that is up to 550 ms.
/// Threads: set-up, then its host's. Realtime: unsafe.
class LogRecorder final : public IRunnable {
public:
    enum class Direction : std::uint8_t { received, sent };

    struct Losses {
        std::uint64_t frames = 0;
        std::uint64_t samples = 0;
        std::uint64_t log_lines = 0;

        [[nodiscard]] std::uint64_t sum() const noexcept { return frames + samples + log_lines; }
    };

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

    /// The log of all frames then has a system's events too, if its format has room for them.
    void follow(Journal& journal, RunState run, std::span<const ipc::detail::FieldConfig> fields);
    /// After follow(). Null if no log wants samples.
    ipc::SampleTap* tap(const ipc::detail::TopicConfig& topic) { return messages_ ? &messages_->tap(topic) : nullptr; }

    /// Returns lines for the user, on where the old files went.
    Result<std::vector<std::string>> open_files();
    /// Frames younger than `lag` are held back, since another channel may yet deliver an older one.
    void start(const LogTimeline& timeline, Duration lag = real_time_lag);

    Time step() noexcept override;

    /// Writes the rest. Fails if any frame is missing from a log. A run that is not whole replaces no earlier log.
    /// `end` is when the system began to stop, if that is not now.
    Result<void> finish(bool is_whole = true, Time end = never);

    /// What found no room on its way here. Threads: any.
    [[nodiscard]] Losses losses() const noexcept;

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
        Time flush_due = Time::min();
    };
    struct Pending {
        Frame frame;
        const Source* source;
    };

    LogRecorder(const Clock& clock, OldFile old, OnFailure on_failure)
        : clock_{clock}, old_{old}, on_failure_{std::move(on_failure)} {}
    void collect();
    void write_until(Time time);
    void write_frames(Log& log, std::span<const Pending> frames, Time time);
    void write_events();

    const Clock& clock_;
    OldFile old_;
    OnFailure on_failure_;
    LogTimeline timeline_;
    Duration lag_{};
    std::deque<Source> sources_;
    std::vector<Log> logs_;
    std::vector<Pending> pending_;
    std::optional<MessageRecorder> messages_;  // for the first log
    Result<void> outcome_;
    Journal* journal_ = nullptr;
    std::size_t reader_ = 0;
    bool has_lost_change_ = false;
};

}  // namespace executor::can
