#pragma once

#include <atomic>
#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <executor/channel/detail/config.hpp>

#include "can/bus/simulated_bus.hpp"
#include "can/codec/log/log_file.hpp"

namespace executor::can {

/// Converts between a system's clock and the time stamps of a log.
struct LogTimeline {
    Time clock_start{};
    Time log_start{};
    double speed = 1;

    [[nodiscard]] Time to_clock(Time log) const noexcept { return clock_start + scale(log - log_start, 1 / speed); }
    [[nodiscard]] Time to_log(Time clock) const noexcept { return log_start + scale(clock - clock_start, speed); }
    /// As a recording keeps it.
    [[nodiscard]] Time to_stamp(Time clock) const noexcept {
        return std::chrono::round<std::chrono::microseconds>(to_log(clock));
    }

private:
    static Duration scale(Duration duration, double factor) noexcept {
        return factor == 1 ? duration : Duration{std::llround(static_cast<double>(duration.count()) * factor)};
    }
};

/// Refuses a gap that no single recording has, from the frame before to the one that `reader` gave last.
/// Threads: the reader's. Realtime: unsafe.
Result<void> check_time_gap(const LogReader& reader, Duration gap);

/// Takes the messages of an MCAP file that are no frames, ahead of their time. Threads: its replay's. Realtime: unsafe.
class IMessagePlayer {
public:
    virtual ~IMessagePlayer() = default;
    /// Sees every entry in order, frames too. What it does not want is passed over.
    [[nodiscard]] virtual Result<bool> wants(const LogEntry& entry) = 0;
    [[nodiscard]] virtual bool has_room(Time now) = 0;
    virtual Result<void> play(const mcap::Message& message, const LogTimeline& timeline) = 0;
};

/// Streams a log onto simulated buses, a little ahead of time, so that no channel ever reads a file.
/// Threads: set-up, then its host's, unless noted. Realtime: unsafe.
class Replay final : public IRunnable {
public:
    /// Fails unless the log has a frame on one of `interfaces`, or a message that `player` wants.
    [[nodiscard]] static Result<std::unique_ptr<Replay>> open(const std::filesystem::path& log,
                                                              std::vector<std::string> interfaces,
                                                              IMessagePlayer* player = nullptr);

    /// Threads: set-up.
    [[nodiscard]] const LogReader& reader() const noexcept { return reader_; }

    /// The stamp of the first entry to be replayed.
    [[nodiscard]] Time log_start() const noexcept { return timeline_.log_start; }

    /// For a log that begins with a silence.
    void start_no_later_than(Time time) noexcept { timeline_.log_start = std::min(timeline_.log_start, time); }

    /// Of the frames on that interface, only these and error frames get to its bus, as with the kernel's filters.
    void filter(std::size_t interface, std::vector<detail::MessageId> ids) { filters_[interface].ids = std::move(ids); }

    /// `buses` match the interfaces given to open(). `start` is the clock's time for log_start().
    const LogTimeline& start(const Clock& clock, Time start, double speed, std::vector<SimulatedBus*> buses);

    Time step() noexcept override;

    /// Whether every frame, up to the end or to the damage, has been taken from its bus. Threads: any.
    [[nodiscard]] bool finished() const noexcept;

    /// These hold once the host has stopped.
    [[nodiscard]] const Result<void>& outcome() const noexcept { return outcome_; }
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    struct Filter {
        [[nodiscard]] bool passes(const Frame& frame);

        std::optional<std::vector<detail::MessageId>> ids;
        std::unordered_map<std::uint32_t, bool> verdicts;  // by arbitration key, since there may be thousands of ids
    };

    Replay(LogReader reader, std::vector<std::string> interfaces, IMessagePlayer* player)
        : reader_{std::move(reader)},
          player_{player},
          interfaces_{std::move(interfaces)},
          heard_(interfaces_.size()),
          filters_(interfaces_.size()) {}
    Result<bool> is_wanted();
    Result<void> read_next();
    Time play_message(Time now);
    [[nodiscard]] Error placed(const Error& error) const {
        return {reader_.position() + ": " + error.message, error.hint};
    }

    LogReader reader_;
    IMessagePlayer* player_;
    std::vector<std::string> interfaces_;
    std::vector<std::uint8_t> heard_;
    std::vector<Filter> filters_;
    std::vector<std::string> other_interfaces_;
    std::vector<SimulatedBus*> buses_;
    const Clock* clock_ = nullptr;
    LogTimeline timeline_;
    LogEntry next_;
    Time next_time_{};  // these three are in the log's time
    Time frame_time_{};
    Time latest_{};
    Time played_until_{};
    bool has_next_ = false;
    std::size_t next_bus_ = 0;
    std::size_t out_of_order_ = 0;
    Result<void> outcome_;
    std::atomic<bool> all_injected_{false};
};

}  // namespace executor::can
