#pragma once

#include <algorithm>
#include <cmath>

#include "gen/system.hpp"

namespace acc {

using gen::Mode;

/// Finds the nearest object in this lane. One class serves both radars, since their tasks name their ports alike.
struct Tracker {
    static void run(gen::far::Io& io) {
        if (!io.tracks.valid()) return;  // so the lead is invalid too
        const auto& [half_lane, nearest] = io.parameters();
        Lead& lead = io.lead.write();
        for (const auto& track : *io.tracks) {
            const bool is_in_lane = track.valid && std::abs(track.lateral) < half_lane && track.distance > nearest;
            if (is_in_lane && (lead.is_present == 0 || track.distance < lead.distance))
                lead = {1, track.distance, track.closing_speed};
        }
    }
};

/// Runs for each radar's sample, and passes the nearer lead on. It needs both radars.
struct Fusion {
    static void run(gen::fuse::Io& io) {
        if (!io.far_lead.valid() || !io.near_lead.valid()) return;
        const Lead& far = *io.far_lead;
        const Lead& near = *io.near_lead;
        io.lead.write() = near.is_present != 0 && (far.is_present == 0 || near.distance < far.distance) ? near : far;
    }
};

/// Asks for the brakes while a collision is near, and is silent otherwise.
struct EmergencyBrake {
    static void run(gen::brake::Io& io) {
        const Lead& lead = *io.lead;  // all zeros if it is invalid
        const bool is_near = lead.is_present != 0 && lead.distance < io.parameters().ttc * lead.closing_speed;
        if (!is_near) return io.request.silence();
        io.request.send({.deceleration = io.parameters().deceleration});
        io.set_mode(Mode::ready);  // which ends the cruising
    }
};

/// Keeps the set speed, or the gap to a slower lead.
struct Follower {
    static void run(gen::follow::Io& io) {
        if (!io.speed.valid() || !io.lead.valid() || !io.settings.valid()) return io.set_mode(Mode::fault);
        const double speed = io.speed->speed / 3.6;
        double wanted = io.settings->set_speed / 3.6;
        if (io.lead->is_present != 0) {
            const double spare_gap = io.lead->distance - io.parameters().standstill_gap - io.settings->time_gap * speed;
            wanted = std::min(wanted, speed - io.lead->closing_speed + spare_gap / seconds_to_close_gap);
        }
        const double accel = io.parameters().gain(io.speed->speed) * (wanted - speed);
        io.request.send({.active = true, .accel = std::clamp(accel, -3.5, 2.0)});
    }

    static constexpr double seconds_to_close_gap = 4;
};

/// Follows the driver's buttons, keeps the settings, and shows the state.
class Supervisor {
public:
    void run(gen::supervise::Io& io) {
        if (!io.driver.valid()) return io.set_mode(Mode::fault);
        // After a restart this is the stored value. It is invalid in a new car.
        Settings settings = io.last_settings.valid() ? *io.last_settings : Settings{.set_speed = 0, .time_gap = 1.8};
        const std::uint8_t pressed = io.driver->button != held_ ? io.driver->button : none;
        held_ = io.driver->button;
        io.faults.button_stuck.report(held_ != none);
        const bool can_see = io.speed.valid() && io.lead.valid();

        Mode mode = io.mode();
        if (pressed == Button::gap) settings.time_gap = settings.time_gap < 2.1 ? settings.time_gap + 0.4 : 1.0;
        if (pressed == Button::set && mode != Mode::fault && can_see && io.speed->speed >= 30) {
            settings.set_speed = io.speed->speed;
            mode = Mode::cruising;
        }
        if (mode == Mode::cruising && (pressed == Button::cancel || io.driver->braking)) mode = Mode::ready;
        io.set_mode(mode);
        io.settings.write() = settings;
        if (!can_see) return io.display.invalidate();
        io.display.send({.state = state_of(mode),
                         .set_speed = static_cast<std::uint8_t>(settings.set_speed),
                         .time_gap = settings.time_gap});
    }

private:
    using Button = gen::vehicle::Driver::Button;
    using State = gen::vehicle::Display::State;
    static constexpr std::uint8_t none = Button::none;

    static std::uint8_t state_of(Mode mode) {
        return mode == Mode::cruising ? State::cruising : (mode == Mode::ready ? State::ready : State::fault);
    }

    std::uint8_t held_ = none;
};

/// Only an example. A vehicle's is a secret, and not linear.
inline std::uint32_t key_for_seed(std::uint32_t seed) { return seed ^ 0x5EC2'E7A5U; }

}  // namespace acc
