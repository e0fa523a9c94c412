#include "examples/collision_warning/simulated_drive.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "can/codec/log/log_file.hpp"
#include "gen/messages.hpp"

namespace fcw {
namespace {

using namespace std::chrono_literals;
using executor::Duration;
using executor::can::Frame;

struct Car {
    static constexpr double cruise = 20;  // m/s
    double brakes_at;
    double deceleration;

    [[nodiscard]] double braked_for(double seconds) const {
        return std::clamp(seconds - brakes_at, 0.0, cruise / deceleration);
    }
    [[nodiscard]] double speed(double seconds) const { return cruise - deceleration * braked_for(seconds); }
    [[nodiscard]] double travelled(double seconds) const {
        return cruise * std::min(seconds, brakes_at) + (cruise + speed(seconds)) / 2 * braked_for(seconds);
    }
};

constexpr Car lead{Drive::lead_brakes_at, 6};
constexpr Car own{Drive::driver_brakes_at, 8};

double seconds_into_episode(Duration time) { return std::chrono::duration<double>{time % Drive::episode}.count(); }

std::array<gen::radar::Track0, 16> scan_at(double seconds) {
    std::array<gen::radar::Track0, 16> tracks{};
    tracks.fill({.distance = 327.64});  // an empty slot, as the real radar sends it
    const double speed = own.speed(seconds);
    const double travelled = own.travelled(seconds);
    tracks[2] = {
        .distance = Drive::gap(seconds), .lateral = 0.2, .relative_speed = lead.speed(seconds) - speed, .valid = true};
    tracks[5] = {
        .distance = 15 + 22 * seconds - travelled, .lateral = -3.6, .relative_speed = 22 - speed, .valid = true};
    for (std::size_t post = 0; post < 6; ++post) {
        const double distance = 25.0 * static_cast<double>(post + 1) - std::fmod(travelled, 25.0);
        tracks[8 + post] = {.distance = distance, .lateral = 5, .relative_speed = -speed, .valid = true};
    }
    return tracks;
}

/// The last byte is the sum of the others, the length and both bytes of the id.
void append_with_checksum(executor::can::LogWriter& log, const char* interface, Frame frame, Duration time) {
    const std::uint32_t seed = frame.length + (frame.id & 0xFFU) + (frame.id >> 8U);
    frame.data[7] = static_cast<std::uint8_t>(std::accumulate(frame.data.begin(), frame.data.begin() + 7, seed));
    frame.time = Drive::start + time;
    log.append({interface, frame});
}

}  // namespace

double Drive::gap(double seconds) { return 40 + lead.travelled(seconds) - own.travelled(seconds); }

executor::Result<void> Drive::write(const std::filesystem::path& log, Duration length) {
    constexpr auto old = executor::OldFile::stays_until_commit;
    EXECUTOR_TRY(executor::can::check_log_output(log, old));
    auto writer = executor::can::LogWriter::create(log, old);
    EXECUTOR_TRY(writer);
    constexpr Duration tick = 500us;
    constexpr Duration scan_offset = 10ms;
    for (Duration time{}; time < length; time += tick) {
        Frame frame;
        if (time % 24ms == Duration::zero()) {
            gen::vehicle::Speed{.speed = own.speed(seconds_into_episode(time)) * 3.6}.encode(frame);
            append_with_checksum(*writer, "can0", frame, time);
        }
        if (const auto slot = (time % scan_period - scan_offset) / tick; slot >= 0 && slot < 16) {
            const auto scan = time / scan_period;
            gen::radar::Track0 track =
                scan_at(seconds_into_episode(scan * scan_period))[static_cast<std::size_t>(slot)];
            track.counter = static_cast<std::uint8_t>(scan);
            track.encode(frame);
            frame.id += static_cast<std::uint32_t>(slot);
            append_with_checksum(*writer, "can1", frame, time);
        }
        if (time % 1s == Duration::zero()) EXECUTOR_TRY(writer->flush());
    }
    EXECUTOR_TRY(writer->finish());
    return writer->file().commit();
}

}  // namespace fcw
