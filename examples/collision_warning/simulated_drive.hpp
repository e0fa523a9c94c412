#pragma once

#include <filesystem>

#include <executor/core/time.hpp>

#include "src/core/result.hpp"

namespace fcw {

/// Two cars at 72 km/h, 40 m apart, with a third in the next lane and posts by the road. Two seconds in, the car ahead
/// brakes at 6 m/s^2. This car's driver brakes harder 2.2 s later, and stops in time. It all repeats every 8 s.
struct Drive {
    static constexpr double lead_brakes_at = 2.0;
    static constexpr double driver_brakes_at = 4.2;
    static constexpr executor::Duration episode = std::chrono::seconds{8};
    static constexpr executor::Duration scan_period = std::chrono::milliseconds{50};
    static constexpr executor::Time start{std::chrono::seconds{1000}};

    /// To the car ahead, in metres, `seconds` into an episode.
    [[nodiscard]] static double gap(double seconds);

    /// Writes the frames of both buses as a candump log.
    static executor::Result<void> write(const std::filesystem::path& log, executor::Duration length = episode);
};

}  // namespace fcw
