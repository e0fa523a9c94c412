#include <fmt/format.h>

#include <set>

#include "can/bus/replay.hpp"
#include "src/recording/flight_log.hpp"
#include "src/recording/messages.hpp"
#include "src/support/text.hpp"
#include "tools/hil/names.hpp"
#include "tools/hil/rig.hpp"

namespace executor::hil {
namespace {

/// Gives the frames of a recording, and sends nothing.
class LogRig final : public IRig {
public:
    LogRig(can::LogReader reader, std::vector<std::string> interfaces)
        : reader_{std::move(reader)}, interfaces_{std::move(interfaces)}, is_heard_(interfaces_.size()) {}

    Result<void> open(const std::filesystem::path& path, const model::System& system) {
        const auto flight = can::read_flight_log(path);
        EXECUTOR_TRY(flight);
        if (*flight) {
            origin_ = (*flight)->start;
            missing_ = (*flight)->missing;
            stated_end_ = (*flight)->end - (*flight)->start;
        }
        for (const MessageRef& message : inputs_of(system))
            of_others_.emplace(message.channel, can::arbitration_key(message.message->id, message.message->extended));
        if (reader_.mcap() != nullptr) reader_.give_messages();
        EXECUTOR_TRY(read_next());
        if (next_) return {};
        return Error{fmt::format("'{}' has no frame on {}", path.string(), fmt::join(interfaces_, " or ")),
                     unknown_.empty()
                         ? "name a log with frames"
                         : fmt::format("it has {}; choose with --interface CHANNEL=NAME", fmt::join(unknown_, ", "))};
    }

    Result<Duration> advance(std::span<const BusFrame> /*ours*/, Duration until, bool stops_at_frame,
                             std::vector<BusFrame>& seen) override {
        while (next_ && next_->time() <= until) {
            if (stops_at_frame) until = next_->time();
            seen.push_back(*next_);
            EXECUTOR_TRY(read_next());
        }
        return std::min(until, end());
    }

    [[nodiscard]] Duration end() const noexcept override { return next_ ? to_the_end : std::max(last_, stated_end_); }

    [[nodiscard]] std::vector<std::string> notes() const override {
        std::vector<std::string> notes = reader_.warnings();
        if (missing_ > 0) notes.push_back(fmt::format("up to {} inputs are missing from the recording", missing_));
        for (std::size_t i = 0; i < interfaces_.size(); ++i) {
            if (is_heard_[i] == 0) notes.push_back(fmt::format("the recording had no frame on {}", interfaces_[i]));
        }
        return notes;
    }

private:
    void note_losses(const can::mcap::Message& message) {
        if (can::content_of(*message.channel) != can::Content::run) return;
        if (const auto run = can::decode_run(message)) missing_ = run->missing;
    }

    Result<void> read_next() {
        constexpr std::size_t most_named = 8;
        next_.reset();
        for (can::LogEntry entry; !next_;) {
            const auto has_entry = reader_.next(entry);
            EXECUTOR_TRY(has_entry);
            if (!*has_entry) return {};
            if (entry.message != nullptr) {
                note_losses(*entry.message);
                continue;
            }
            if (!origin_) origin_ = entry.frame.time;
            const Duration time = entry.frame.time - *origin_;
            if (has_begun_) EXECUTOR_TRY(can::check_time_gap(reader_, time - last_));
            has_begun_ = true;
            last_ = std::max(last_, time);
            const auto channel =
                static_cast<std::size_t>(std::ranges::find(interfaces_, entry.interface) - interfaces_.begin());
            if (channel == interfaces_.size()) {
                if (unknown_.size() < most_named) unknown_.insert(excerpt(entry.interface));
                continue;
            }
            is_heard_[channel] = 1;
            entry.frame.time = Time{last_};
            next_ = {channel, entry.frame,
                     of_others_.contains({channel, can::arbitration_key(entry.frame.id, entry.frame.extended)})};
        }
        return {};
    }

    can::LogReader reader_;
    std::vector<std::string> interfaces_;
    std::vector<std::uint8_t> is_heard_;
    std::set<std::string> unknown_;
    std::set<std::pair<std::size_t, std::uint32_t>> of_others_;  // what the restbus would have sent
    std::optional<Time> origin_;
    std::uint64_t missing_ = 0;
    Duration stated_end_{};
    Duration last_{};
    bool has_begun_ = false;
    std::optional<BusFrame> next_;
};

}  // namespace

Result<std::unique_ptr<IRig>> open_log_rig(const std::filesystem::path& log, const model::System& system,
                                           const std::vector<std::string>& interfaces) {
    auto reader = can::LogReader::open(log);
    EXECUTOR_TRY(reader);
    auto rig = std::make_unique<LogRig>(std::move(*reader), interfaces);
    EXECUTOR_TRY(rig->open(log, system));
    return std::unique_ptr<IRig>{std::move(rig)};
}

}  // namespace executor::hil
