#pragma once

#include <optional>
#include <string_view>

#include <executor/core/time.hpp>

/// The dates in logs. None names its time zone, so all are read as UTC. Threads: any. Realtime: unsafe.
namespace executor::can::logs {

/// A stamp from here on is a date: no machine has been up for that long.
inline constexpr Time earliest_date{std::chrono::seconds{631'152'000}};

/// Nothing unless it is a day from 1970 to 2106.
[[nodiscard]] std::optional<Time> start_of_day(unsigned year, unsigned month, unsigned day) noexcept;

/// "2024-04-09 15:20:45.500000"
[[nodiscard]] std::optional<Time> parse_iso_date(std::string_view text) noexcept;

/// "Tue Apr 9 03:20:45.500 pm 2024", in English or German, with 12 or 24 hours.
[[nodiscard]] std::optional<Time> parse_asc_date(std::string_view text) noexcept;

}  // namespace executor::can::logs
