#include "can/codec/log/measurement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "can/codec/log/dates.hpp"
#include "can/codec/log/fields.hpp"
#include "can/codec/log/frames.hpp"
#include "src/support/text.hpp"

namespace executor::can::logs {

using namespace std::chrono_literals;

Duration Measurement::since_start(Time time) {
    if (!start_) start_ = time < earliest_date ? Time{} : std::chrono::floor<std::chrono::milliseconds>(time);
    end_ = std::max(end_, time);
    if (time < *start_) ++before_start_;
    return std::max(time - *start_, Duration::zero());
}

unsigned Measurement::channel_of(std::string_view interface) {
    const auto known = std::ranges::find(channels_, interface, &Channel::interface);
    if (known != channels_.end()) return known->number;
    out_of_channels_ = channels_.size() == most_channels;
    if (out_of_channels_) return 0;
    const auto is_taken = [&](unsigned number) { return std::ranges::count(channels_, number, &Channel::number) > 0; };
    const std::string_view digits = interface.substr(interface.find_last_not_of("0123456789") + 1);
    unsigned number = parse_unsigned(digits, 10, most_channels - 1).value_or(0) + 1;
    if (is_taken(number)) number = 1;
    while (is_taken(number)) ++number;
    channels_.push_back({std::string{interface}, number});
    return number;
}

void Measurement::note(const Frame& frame) noexcept {
    Frame plain;
    set_bus_error(plain);
    if (frame.error && frame.id != plain.id) ++blurred_errors_;
}

Result<void> Measurement::check() const {
    if (!out_of_channels_) return {};
    return Error{fmt::format("there are more than {} interfaces to number", most_channels),
                 "write a .log file, which keeps their names"};
}

std::vector<std::string> Measurement::warnings() const {
    std::vector<std::string> warnings;
    if (!start_) return warnings;
    for (const auto& [interface, number] : channels_) {
        if (interface == fmt::format("can{}", number - 1)) continue;
        warnings.push_back(
            fmt::format("{} is channel {}, which reads back as can{}", excerpt(interface, 20), number, number - 1));
    }
    if (blurred_errors_ > 0) {
        warnings.push_back(
            fmt::format("{} error frames, such as bus-off, read back as plain bus errors; a .log file keeps their kind",
                        blurred_errors_));
    }
    if (before_start_ > 0) {
        warnings.push_back(
            fmt::format("{} frames were stamped before the first one, and took the time of the start; "
                        "a .log file keeps such stamps",
                        before_start_));
    }
    return warnings;
}

Date to_date(Time time) noexcept {
    const std::time_t seconds = time.time_since_epoch() / 1s;
    Date date{{}, static_cast<int>(time.time_since_epoch() % 1s / 1ms)};
    ::gmtime_r(&seconds, &date.calendar);
    return date;
}

}  // namespace executor::can::logs
